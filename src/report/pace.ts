/**
 * How often a series' readings come, and so how long a pause must be to be a gap. Each pause is judged by the intervals
 * around it, within the period or not, so that every report judges it alike.
 */
import { isSummary, type HistoryEntry } from '../store/history/contract.js';

const HOUR = 3_600_000;
/**
 * A pause of more than this many usual intervals is a gap: three readings in a row are missing, whatever their jitter.
 * The history ends its summaries at shorter pauses, so none hides such a gap.
 */
const GAP_INTERVALS = 3.5;
/** A pause of more than this many usual intervals lacks a reading. */
const BEAT_INTERVALS = 1.5;
/** A pace slower than `HOUR` is believed only if three in four of at least this many intervals keep it. */
const STEADY_INTERVALS = 8;
/** A pause is judged by itself and this many intervals on each side. */
export const NEIGHBOURS = 10;

export interface Pace {
  /** The median time between readings, or 0 if there is only one. */
  readonly usual: number;
  /** The longest pause that is no gap. */
  readonly longest: number;
  /** The longest pause that lacks no reading. */
  readonly beat: number;
}

export const startOf = (entry: HistoryEntry) => (isSummary(entry) ? entry.first.time : entry.time);
export const endOf = (entry: HistoryEntry) => (isSummary(entry) ? entry.last.time : entry.time);

/** Intervals go by the second, so that there are few kinds however many readings there are. */
const rounded = (interval: number) =>
  interval < 1000 ? Math.round(interval) : Math.round(interval / 1000) * 1000;

function paceOf(intervals: readonly number[], grace: number): Pace {
  if (intervals.length === 0) return { usual: 0, longest: grace, beat: grace };
  const usual = Float64Array.from(intervals).sort()[(intervals.length - 1) >> 1]!;
  const isSteady =
    intervals.length >= STEADY_INTERVALS &&
    intervals.filter((interval) => Math.abs(interval / usual - 1) <= 0.1).length >= intervals.length * 0.75;
  // Otherwise two readings a week apart would vouch for the week between them.
  const isBelieved = usual <= HOUR || isSteady;
  return {
    usual,
    longest: Math.max(grace, isBelieved ? GAP_INTERVALS * usual : HOUR),
    beat: Math.max(grace, isBelieved ? BEAT_INTERVALS * usual : 0),
  };
}

/** Passes a series' entries on in order of time, and reads far enough ahead to know the pace at each. */
export class PacedEntries {
  readonly #rest: Iterator<HistoryEntry>;
  readonly #grace: number;
  /** `place` is that of the pause before the entry, counted among all the intervals so far. */
  readonly #ahead: { entry: HistoryEntry; place: number }[] = [];
  readonly #intervals: number[] = [];
  #dropped = 0;
  #place = 0;
  #last: number | undefined;
  #known: { place: number; pace: Pace } | undefined;

  constructor(entries: Iterator<HistoryEntry>, grace: number) {
    this.#rest = entries;
    this.#grace = grace;
  }

  next(): HistoryEntry | undefined {
    while (this.#ahead.length <= 2 * NEIGHBOURS && this.#readOne());
    const { entry, place = this.#dropped + this.#intervals.length } = this.#ahead.shift() ?? {};
    this.#place = place;
    const spent = place - NEIGHBOURS - this.#dropped;
    if (spent > 1000) this.#dropped += this.#intervals.splice(0, spent).length;
    return entry;
  }

  /** The pace at the pause before the entry that `next` gave last, or after the last of all. */
  pace(): Pace {
    if (this.#known?.place !== this.#place) {
      const at = this.#place - this.#dropped;
      const around = this.#intervals.slice(Math.max(0, at - NEIGHBOURS), at + NEIGHBOURS + 1);
      this.#known = { place: this.#place, pace: paceOf(around, this.#grace) };
    }
    return this.#known.pace;
  }

  #readOne(): boolean {
    const { done, value: entry } = this.#rest.next() as IteratorResult<HistoryEntry, undefined>;
    if (done) return false;
    this.#ahead.push({ entry, place: this.#dropped + this.#intervals.length });
    const [start, end] = [startOf(entry), endOf(entry)];
    if (start > (this.#last ?? start)) this.#intervals.push(rounded(start - this.#last!));
    if (isSummary(entry) && end > start)
      for (let count = Math.min(entry.count - 1, 2 * NEIGHBOURS); count > 0; count--)
        this.#intervals.push(rounded((end - start) / (entry.count - 1)));
    this.#last = end;
    return true;
  }
}

/** The median time between the readings of a whole period. */
export class MedianInterval {
  readonly #counts = new Map<number, { count: number }>();
  /** The interval that was counted last, which the next one usually repeats. */
  #latest = { interval: NaN, counter: { count: 0 } };
  #last: number | undefined;
  #total = 0;

  /** Takes a series' entries in order of time. */
  add(entry: HistoryEntry): void {
    const [start, end] = [startOf(entry), endOf(entry)];
    if (start > (this.#last ?? start)) this.#count(rounded(start - this.#last!), 1);
    if (isSummary(entry) && end > start)
      this.#count(rounded((end - start) / (entry.count - 1)), entry.count - 1);
    this.#last = end;
  }

  median(): number | undefined {
    let below = 0;
    return [...this.#counts]
      .sort(([a], [b]) => a - b)
      .find(([, { count }]) => (below += count) >= this.#total / 2)?.[0];
  }

  #count(interval: number, times: number): void {
    if (interval !== this.#latest.interval) {
      this.#latest = { interval, counter: this.#counts.get(interval) ?? { count: 0 } };
      this.#counts.set(interval, this.#latest.counter);
    }
    this.#latest.counter.count += times;
    this.#total += times;
  }
}
