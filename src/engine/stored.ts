import { defaultLimits } from '../model/limit.js';
import type { StateReader } from '../model/state.js';
import type { Quad } from '../rdf/term.js';
import { engineLimits } from './limits.js';
import { EngineState } from './state/engine-state.js';

const WORKSPACE_SECTIONS = ['engine.fact', 'engine.event', 'engine.reading', 'engine.timer'];

/** Reads the workspace of the last commit, with `rg:gateway` and `rg:latest`. No engine need be running. */
export function* storedQuads(stored: StateReader, gateway: string): Iterable<Quad> {
  const reader: StateReader = (section) => (WORKSPACE_SECTIONS.includes(section) ? stored(section) : []);
  const options = { gateway, timezone: 'UTC', seed: '', limits: defaultLimits(engineLimits) };
  const { workspace, latest } = new EngineState(options, reader);
  yield* workspace.quads();
  yield* latest.quads();
}
