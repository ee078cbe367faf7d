import { Engine } from '../engine/engine.js';
import type { StateReader } from '../model/state.js';
import type { StoredEvent } from '../store/commit.js';
import { StoreReader } from '../store/reader.js';
import type { Gateway } from '../gateway/gateway.js';
import type { RuleEngine } from '../gateway/rule-engine.js';
import { engineOptions, type Setup } from '../gateway/setup.js';

/** A gateway as `status` and `explain` look at it, whether it runs or is stopped. */
export interface View {
  readonly setup: Setup;
  readonly engine: RuleEngine;
  /** Engine time. A stopped gateway is seen as of its last commit. */
  readonly now: number;
  readonly running: boolean;
  event(id: string): Required<StoredEvent> | undefined;
}

export function runningView({ setup, engine, time, store }: Gateway): View {
  return {
    setup: engine.inForce?.() ?? setup,
    engine,
    now: time.peek(),
    running: true,
    event: (id) => store.event(id),
  };
}

function startedEngine({ config, program }: Setup, stored: StateReader, now: number): Engine {
  const engine = new Engine(engineOptions(config, 'view'), stored);
  engine.start(program, now);
  return engine;
}

/** Restores an engine in memory, and writes nothing. `reader` is `undefined` if the gateway has never run. */
export function withStoppedView<Result>(
  setup: Setup,
  use: (view: View, reader: StoreReader | undefined) => Result,
): Result {
  const reader = StoreReader.open(setup.config.state);
  try {
    const now = reader?.lastCommit ?? Date.now();
    const stored = reader?.read ?? (() => []);
    const engine: RuleEngine = setup.worker?.restore(stored) ?? startedEngine(setup, stored, now);
    return use(
      { setup: engine.inForce?.() ?? setup, engine, now, running: false, event: (id) => reader?.event(id) },
      reader,
    );
  } finally {
    reader?.close();
  }
}
