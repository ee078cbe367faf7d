/** How a one-off query is given the stored readings. Every time is in milliseconds since 1970 UTC. */
import { RG } from '../../rdf/namespaces.js';
import type { Observation } from '../../rdf/observation.js';
import type { Term } from '../../rdf/term.js';

/** What the IRI of every stored observation begins with. */
export const STORED_READING = `${RG}reading:`;

export const isStoredReading = ({ kind, value }: Term) => kind === 'iri' && value.startsWith(STORED_READING);

/** The times from `since`, which is included, to `until`, which is not. Either may be infinite. */
export interface Period {
  readonly since: number;
  readonly until: number;
}

export const overlap = (a: Period, b: Period): Period => ({
  since: Math.max(a.since, b.since),
  until: Math.min(a.until, b.until),
});

export interface PastReading {
  readonly time: number;
  /** The IRIs by which a window may name the reading's source. One source always gives the same array. */
  readonly streams: readonly string[];
  /** Its subject is the same whatever else is read. */
  readonly observation: Observation;
}

export interface PastSeries {
  readonly sensor: Term;
  readonly property: Term;
  /** Gives the readings in order of time, and holds few of them in memory. */
  read(period: Period): Iterable<PastReading>;
}

/** A part of the history that a query has to read. */
export interface Stretch extends Period {
  readonly series: PastSeries;
}

export function* observationsIn(stretches: readonly Stretch[]): Generator<Observation> {
  for (const stretch of stretches)
    for (const { observation } of stretch.series.read(stretch)) yield observation;
}
