import { Engine } from '../engine/engine.js';
import type { StoredEvent } from '../store/commit.js';
import { StoreReader } from '../store/reader.js';
import type { Gateway } from './gateway.js';
import { engineOptions, type Setup } from './setup.js';

/** A gateway as `status` and `explain` look at it, whether it runs or is stopped. */
export interface View {
  readonly setup: Setup;
  readonly engine: Engine;
  /** Engine time. A stopped gateway is seen as of its last commit. */
  readonly now: number;
  readonly running: boolean;
  event(id: string): Required<StoredEvent> | undefined;
}

export function runningView({ setup, engine, time, store }: Gateway): View {
  return { setup, engine, now: time.peek(), running: true, event: (id) => store.event(id) };
}

/** Restores an engine in memory, and writes nothing. `reader` is `undefined` if the gateway has never run. */
export function withStoppedView<Result>(
  setup: Setup,
  use: (view: View, reader: StoreReader | undefined) => Result,
): Result {
  const reader = StoreReader.open(setup.config.state);
  try {
    const now = reader?.lastCommit ?? Date.now();
    const engine = new Engine(engineOptions(setup.config, 'view'), reader?.read ?? (() => []));
    engine.start(setup.program, now);
    return use({ setup, engine, now, running: false, event: (id) => reader?.event(id) }, reader);
  } finally {
    reader?.close();
  }
}
