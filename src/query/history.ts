/** The store's history, as the series of observations that a query reads. */
import {
  overlap,
  STORED_READING,
  type PastReading,
  type PastSeries,
  type Period,
} from '../engine/past/contract.js';
import { isoTime } from '../model/iso-time.js';
import { Problem } from '../model/problem.js';
import type { Reading } from '../model/reading.js';
import { encodeName } from '../rdf/namespaces.js';
import { observe, type Observation } from '../rdf/observation.js';
import { irisUnder, sameTerm, type Quad } from '../rdf/term.js';
import { deviceIri, propertyIri, sosa, streamIri } from '../rdf/vocabulary.js';
import { instantOf } from '../rdf/xsd/literals.js';
import { isSummary, type SeriesName, type StoredSeries, type TimeRange } from '../store/history/contract.js';
import type { StoreReader } from '../store/reader.js';
import type { SiteSettings } from './site-settings.js';

const IDENTIFYING = [sosa.madeBySensor, sosa.observedProperty, sosa.hasSimpleResult, sosa.resultTime];

const storedReading = irisUnder(STORED_READING);

/**
 * Makes the observations of one series. A name begins with the time, so that observations sort by it. `copy` tells
 * apart readings of the same millisecond.
 */
export function observer(gateway: string, { device, property, unit }: SeriesName, named = storedReading) {
  const [sensor, observed] = [deviceIri(gateway, device), propertyIri(property)];
  const ending = [device, property, unit ?? ''].map((part) => `:${encodeName(part)}`).join('');
  return ({ time, value }: Pick<Reading, 'time' | 'value'>, copy = 0): Observation => {
    const name = String(time).padStart(13, '0') + (copy > 0 ? `${ending}:${copy}` : ending);
    return observe(named(name), sensor, observed, { time, value, unit });
  };
}

export class History {
  readonly stored: readonly StoredSeries[];
  readonly #reader: StoreReader;
  readonly #gateway: string;
  readonly #site: SiteSettings | undefined;
  readonly #streams = new Map<string, readonly string[]>();

  constructor(reader: StoreReader, gateway: string, site: SiteSettings | undefined) {
    this.stored = reader.series();
    this.#reader = reader;
    this.#gateway = gateway;
    this.#site = site;
  }

  /** Leaves out the readings that are among `held`, which would count twice. Reading a summary throws `Problem`. */
  series(held: readonly Quad[]): PastSeries[] {
    const heldAt = observationsByTime(held);
    return this.stored.map((series) => ({
      sensor: deviceIri(this.#gateway, series.device),
      property: propertyIri(series.property),
      read: (period) => this.#read(series, period, heldAt),
    }));
  }

  *#read(
    series: StoredSeries,
    period: Period,
    heldAt: ReadonlyMap<number, readonly string[]>,
  ): Generator<PastReading> {
    const range = rangeIn(series, period);
    if (!range) return;
    const observationOf = observer(this.#gateway, series);
    let [last, copy] = [NaN, 0];
    let held: string[] | undefined;
    for (const entry of this.#reader.entries(series, range)) {
      if (isSummary(entry)) throw this.#thinned(series, entry.last.time);
      const { time } = entry;
      copy = time === last ? copy + 1 : 0;
      if (time !== last) held = heldAt.get(time)?.slice();
      last = time;
      const observation = observationOf(entry, copy);
      const match =
        held?.indexOf(
          observation
            .slice(2, 5)
            .map((term) => term!.value)
            .join(' '),
        ) ?? -1;
      if (match >= 0) held!.splice(match, 1);
      else yield { time, streams: this.#streamsOf(entry.source), observation };
    }
  }

  #streamsOf(source: string): readonly string[] {
    let streams = this.#streams.get(source);
    if (!streams) {
      const alias = this.#site?.sources.get(source)?.stream;
      this.#streams.set(source, (streams = [streamIri(source).value, ...(alias ? [alias] : [])]));
    }
    return streams;
  }

  /** The time that it names suits every series, so that the next try is not refused for another. */
  #thinned({ device, property }: SeriesName, met: number): Problem {
    const end = Math.max(met, this.#reader.losses().thinnedUntil ?? met);
    return new Problem(
      `the history of ${property} of ${device} has been thinned to summaries, which a query cannot take for readings; ` +
        `ask for the readings since ${isoTime(end + 1)}, or use "retegate report", which reads summaries too`,
    );
  }
}

/** The part of a period in which a series can have readings, if there is such a part. */
export function rangeIn({ first, last }: StoredSeries, period: Period): TimeRange | undefined {
  const range = overlap(period, { since: first, until: last + 1 });
  return range.since < range.until ? range : undefined;
}

/** For each time, the sensor, property and value of the observations among these quads. */
function observationsByTime(quads: readonly Quad[]): Map<number, string[]> {
  const parts = new Map<string, Quad[2][]>();
  for (const [subject, predicate, object] of quads) {
    const slot = IDENTIFYING.findIndex((known) => sameTerm(known, predicate));
    if (slot < 0) continue;
    if (!parts.has(subject.value)) parts.set(subject.value, []);
    parts.get(subject.value)![slot] = object;
  }
  const byTime = new Map<number, string[]>();
  for (const [sensor, property, value, when] of parts.values()) {
    const time = when && instantOf(when);
    if (time === undefined) continue;
    if (!byTime.has(time)) byTime.set(time, []);
    byTime.get(time)!.push([sensor, property, value].map((term) => term?.value).join(' '));
  }
  return byTime;
}
