import type { Reading, Value } from '../../model/reading.js';
import { quadFromParts, quadParts, type QuadParts } from '../../rdf/codec.js';
import { observationQuads } from '../../rdf/lift.js';
import type { Quad } from '../../rdf/term.js';
import { observationName, observationNamed } from '../state/fresh-names.js';

export interface Observation {
  readonly reading: Reading;
  readonly quads: readonly Quad[];
}

/** An event as windows hold it. */
export interface StreamEvent {
  /** Distinct, and all in the default graph. */
  readonly quads: readonly Quad[];
  /** If it is made of readings. Then no other event has any of its triples, and it can be stored in few bytes. */
  readonly observations: readonly Observation[] | undefined;
  /** If it was made from a sequence: how long before its time that began and ended. */
  readonly interval: readonly [start: number, end: number] | undefined;
}

type StoredObservation = [
  name: string,
  device: string,
  property: string,
  value: Value,
  time: number,
  unit?: string,
];
export type StoredEvent = StoredObservation[] | { quads: QuadParts[]; interval?: readonly [number, number] };

export function eventOf(observations: readonly Observation[]): StreamEvent {
  const quads =
    observations.length === 1 ? observations[0]!.quads : observations.flatMap((each) => each.quads);
  return { quads, observations, interval: undefined };
}

export function encodeEvent({ quads, observations, interval }: StreamEvent): StoredEvent {
  if (!observations) return { quads: quads.map(quadParts), interval };
  return observations.map(({ quads, reading: { device, property, value, time, unit } }) => {
    const stored: StoredObservation = [observationName(quads[0]![0]), device, property, value, time];
    if (unit !== undefined) stored.push(unit);
    return stored;
  });
}

export function decodeEvent(stored: StoredEvent, gateway: string): StreamEvent {
  if (!Array.isArray(stored))
    return { quads: stored.quads.map(quadFromParts), observations: undefined, interval: stored.interval };
  return eventOf(
    stored.map(([name, device, property, value, time, unit]) => {
      const reading = { device, property, value, time, unit };
      return { reading, quads: observationQuads(observationNamed(name), reading, gateway) };
    }),
  );
}
