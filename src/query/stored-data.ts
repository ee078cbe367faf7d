import { storedQuads } from '../engine/stored.js';
import { storedFleetQuads } from './fleet-state.js';
import { deviceQuads, observationQuads } from '../rdf/lift.js';
import { RG } from '../rdf/namespaces.js';
import { irisUnder, sameTerm, type Quad } from '../rdf/term.js';
import { sosa } from '../rdf/vocabulary.js';
import type { StoreReader } from '../store/reader.js';

export interface TimeRange {
  readonly since: number | undefined;
  readonly until: number | undefined;
}

const storedObservation = irisUnder(`${RG}reading:`);
const IDENTIFYING = [sosa.madeBySensor, sosa.observedProperty, sosa.resultTime, sosa.hasSimpleResult];

/** One key for each observation among these quads, made of its device, property, time and value. */
function observationKeys(quads: readonly Quad[]): string[] {
  const parts = new Map<string, string[]>();
  for (const [subject, predicate, object] of quads) {
    const slot = IDENTIFYING.findIndex((known) => sameTerm(known, predicate));
    if (slot < 0) continue;
    if (!parts.has(subject.value)) parts.set(subject.value, []);
    parts.get(subject.value)![slot] = object.value;
  }
  return Array.from(parts.values(), (values) => values.join(' '));
}

export const workspaceOf = ({ read, gateway }: StoreReader): Quad[] => [
  ...(storedFleetQuads(read, gateway) ?? storedQuads(read, gateway)),
];

/** The stored readings as observations, but for those that are among `held`, which would count twice. */
export function* historyQuads(reader: StoreReader, range: TimeRange, held: readonly Quad[]): Generator<Quad> {
  const unmatched = new Map<string, number>();
  for (const key of observationKeys(held)) unmatched.set(key, (unmatched.get(key) ?? 0) + 1);
  const devices = new Set<string>();
  let count = 0;
  for (const reading of reader.history(range)) {
    if (!devices.has(reading.device)) yield* deviceQuads(reader.gateway, reading.device);
    devices.add(reading.device);
    const quads = observationQuads(storedObservation(String(++count)), reading, reader.gateway);
    const key = observationKeys(quads)[0]!;
    const copies = unmatched.get(key) ?? 0;
    if (copies > 0) unmatched.set(key, copies - 1);
    else yield* quads;
  }
}
