import type { Encoding } from './sink.js';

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
