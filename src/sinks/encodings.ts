import type { DerivedEvent } from '../model/derived-event.js';

/** How a sink without a template writes events. */
export interface Encoding {
  readonly contentType: string;
  /** The body of a request. */
  batch(events: readonly DerivedEvent[]): string;
  /** The payload of a message, on a transport that carries events one by one. */
  single(event: DerivedEvent): string;
}

const json: Encoding = {
  contentType: 'application/json',
  batch: (events) => JSON.stringify(events),
  single: (event) => JSON.stringify(event),
};

/** The values of a sink's `format`. */
export type EncodingName = 'json' | 'ztreamy' | 'trig';

/** Each is loaded when it is first used. */
export const ENCODINGS: Readonly<Record<EncodingName, () => Promise<Encoding>>> = {
  json: () => Promise.resolve(json),
  ztreamy: async () => (await import('./rdf-encodings.js')).ztreamy,
  trig: async () => (await import('./rdf-encodings.js')).trig,
};
