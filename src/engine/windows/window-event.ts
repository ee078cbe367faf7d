import { triplesOf, type Observation } from '../../rdf/observation.js';
import { Term, type Quad } from '../../rdf/term.js';

export interface GraphEvent {
  /** Distinct, and all in the default graph. */
  readonly quads: readonly Quad[];
  /** If it was made from a sequence: how long before its time that began and ended. */
  readonly interval: readonly [start: number, end: number] | undefined;
}

/** An event as windows hold it. They hold many, so the usual one, a single reading, is not wrapped. */
export type WindowEvent = Observation | readonly Observation[] | GraphEvent;

export const isGraph = (event: WindowEvent): event is GraphEvent => !Array.isArray(event);

export const isObservation = (event: WindowEvent): event is Observation =>
  !isGraph(event) && event[0] instanceof Term;

export const observationsOf = (event: Exclude<WindowEvent, GraphEvent>): readonly Observation[] =>
  isObservation(event) ? [event] : event;

export const quadsOf = (event: WindowEvent): readonly Quad[] =>
  isGraph(event) ? event.quads : observationsOf(event).flatMap(triplesOf);

export const intervalOf = (event: WindowEvent) => (isGraph(event) ? event.interval : undefined);

/** An event's place in one window. */
export interface Element {
  readonly page: Page;
  readonly serial: number;
  readonly time: number;
  readonly event: WindowEvent;
  /** The key of its session, in a session window. */
  readonly session: string | undefined;
}

/** The elements that came to one window between two commits, or some of them. They are stored as one row. */
export interface Page {
  readonly key: string;
  /** Those that are still in the window, in no order. */
  readonly elements: Element[];
  dirty: boolean;
  saved: boolean;
}
