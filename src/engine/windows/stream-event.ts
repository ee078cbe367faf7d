import { triplesOf, type Observation } from '../../rdf/observation.js';
import { Term, type Quad } from '../../rdf/term.js';

export interface GraphEvent {
  /** Distinct, and all in the default graph. */
  readonly quads: readonly Quad[];
  /** If it was made from a sequence: how long before its time that began and ended. */
  readonly interval: readonly [start: number, end: number] | undefined;
}

/** An event as windows hold it. They hold many, so the usual one, a single reading, is not wrapped. */
export type StreamEvent = Observation | readonly Observation[] | GraphEvent;

export const isGraph = (event: StreamEvent): event is GraphEvent => !Array.isArray(event);

export const isObservation = (event: StreamEvent): event is Observation =>
  !isGraph(event) && event[0] instanceof Term;

export const observationsOf = (event: Exclude<StreamEvent, GraphEvent>): readonly Observation[] =>
  isObservation(event) ? [event] : event;

export const quadsOf = (event: StreamEvent): readonly Quad[] =>
  isGraph(event) ? event.quads : observationsOf(event).flatMap(triplesOf);

export const intervalOf = (event: StreamEvent) => (isGraph(event) ? event.interval : undefined);
