/** What goes into the store and what comes out. Every time is in milliseconds since 1970 UTC. */
import type { DerivedEvent } from '../model/derived-event.js';
import type { Reading } from '../model/reading.js';
import type { StateChange } from '../model/state.js';
import type { Quad } from '../rdf/term.js';

export interface StoredEvent {
  readonly event: DerivedEvent;
  /** The facts that the event rests on, for `explain`. */
  readonly evidence?: readonly Quad[];
}

export interface StoredReading extends Reading {
  readonly source: string;
  readonly arrival: number;
}

/**
 * What one commit writes for a group of ticks. What is staged in the store's `outbox` and `identities` goes with it.
 */
export interface CommitRecord {
  /** Engine time, which the next start does not go back beyond. */
  readonly time: number;
  /** Sections that begin with `store.` are the store's own. */
  readonly state: readonly StateChange[];
  readonly events: readonly StoredEvent[];
  /** For the history. */
  readonly readings: readonly StoredReading[];
}

/** A fault or its end, for the gateway to give an id and a time and to handle as any derived event. */
export type Notice = Pick<
  DerivedEvent,
  'message' | 'severity' | 'values' | 'source' | 'device' | 'property' | 'reason'
> & {
  readonly rule: string;
  readonly kind: 'fault' | 'cleared';
};

export interface HistoryRange {
  /** The start, which is included. Both ends go by the readings' own times, not by their arrival. */
  readonly since?: number;
  /** The end, which is not included. */
  readonly until?: number;
  readonly device?: (name: string) => boolean;
  readonly property?: (name: string) => boolean;
}
