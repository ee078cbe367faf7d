import type { Reading } from '../../model/reading.js';
import { triplesOf, type Observation } from '../../rdf/observation.js';
import type { Quad } from '../../rdf/term.js';

export interface Observed {
  readonly reading: Reading;
  readonly observation: Observation;
}

export interface GraphEvent {
  /** Distinct, and all in the default graph. */
  readonly quads: readonly Quad[];
  /** If it was made from a sequence: how long before its time that began and ended. */
  readonly interval: readonly [start: number, end: number] | undefined;
}

/** An event as windows hold it. */
export type StreamEvent = Observed[] | GraphEvent;

export const quadsOf = (event: StreamEvent): readonly Quad[] =>
  Array.isArray(event) ? event.flatMap(({ observation }) => triplesOf(observation)) : event.quads;

export const intervalOf = (event: StreamEvent) => (Array.isArray(event) ? undefined : event.interval);
