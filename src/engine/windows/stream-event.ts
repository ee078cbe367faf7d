import type { Reading, Value } from '../../model/reading.js';
import { quadFromParts, quadParts, type QuadParts } from '../../rdf/codec.js';
import { observe, triplesOf, type Observation } from '../../rdf/observation.js';
import type { Quad } from '../../rdf/term.js';
import { deviceIri, propertyIri } from '../../rdf/vocabulary.js';
import { observationName, observationNamed } from '../state/fresh-names.js';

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

/** `age` is how long before the event's time in the window the reading was taken. */
type StoredReading = [
  name: string,
  device: string,
  property: string,
  value: Value,
  age: number,
  unit?: string,
];
export type StoredEvent = StoredReading[] | { quads: QuadParts[]; interval?: readonly [number, number] };

export function encodeEvent(event: StreamEvent, at: number): StoredEvent {
  if (!Array.isArray(event)) return { quads: event.quads.map(quadParts), interval: event.interval };
  return event.map(({ observation, reading: { device, property, value, time, unit } }): StoredReading => {
    const name = observationName(observation[0]);
    return unit === undefined
      ? [name, device, property, value, at - time]
      : [name, device, property, value, at - time, unit];
  });
}

export function decodeEvent(stored: StoredEvent, at: number, gateway: string): StreamEvent {
  if (!Array.isArray(stored)) return { quads: stored.quads.map(quadFromParts), interval: stored.interval };
  return stored.map(([name, device, property, value, age, unit]) => {
    const reading = { device, property, value, time: at - age, unit };
    return {
      reading,
      observation: observe(
        observationNamed(name),
        deviceIri(gateway, device),
        propertyIri(property),
        reading,
      ),
    };
  });
}
