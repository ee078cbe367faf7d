import type { StateReader } from '../model/state.js';
import type { Quad } from '../rdf/term.js';
import { EngineState } from './state/engine-state.js';

const WORKSPACE_SECTIONS = ['engine.fact', 'engine.event', 'engine.reading', 'engine.timer'];

/** The workspace as of the last commit, with `rg:gateway` and `rg:latest`. No engine need be running. */
export function* storedQuads(stored: StateReader, gateway: string): Iterable<Quad> {
  const reader: StateReader = (section) => (WORKSPACE_SECTIONS.includes(section) ? stored(section) : []);
  const { workspace, latest } = new EngineState({ gateway, timezone: 'UTC', seed: '' }, reader);
  yield* workspace.quads();
  yield* latest.quads();
}
