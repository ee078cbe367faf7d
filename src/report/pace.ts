/** How often a series' readings usually come, and so how long a pause must be to be a gap. */
import { isSummary, type HistoryEntry } from '../store/history/contract.js';

const HOUR = 3_600_000;
/**
 * A pause of more than this many usual intervals is a gap: three readings in a row are missing, whatever their jitter.
 * The history ends its summaries at shorter pauses, so none hides such a gap.
 */
const GAP_INTERVALS = 3.5;
/** A pace slower than `HOUR` is believed only if three in four of at least this many intervals keep it. */
const STEADY_INTERVALS = 8;

export interface Pace {
  /** Whether the series has any number. If it has, text in it is no reading. */
  readonly isNumeric: boolean;
  /** The median time between its readings. */
  readonly usual: number | undefined;
  /** The longest pause that is no gap. */
  readonly longest: number;
}

class Intervals {
  /** They are counted by the second, so that there are few kinds however many readings there are. */
  readonly #counts = new Map<number, { count: number }>();
  /** The interval that was counted last, which the next one usually repeats. */
  #latest = { interval: NaN, counter: { count: 0 } };
  #last: number | undefined;
  total = 0;

  /** Takes `count` readings, of which the first and the last have these times. */
  add(first: number, last: number, count: number): void {
    if (this.#last !== undefined) this.#count(first - this.#last, 1);
    if (count > 1) this.#count((last - first) / (count - 1), count - 1);
    this.#last = last;
  }

  get isEmpty(): boolean {
    return this.#last === undefined;
  }

  median(): number | undefined {
    let below = 0;
    return [...this.#counts]
      .sort(([a], [b]) => a - b)
      .find(([, { count }]) => (below += count) >= this.total / 2)?.[0];
  }

  isSteadyAt(usual: number): boolean {
    const alike = [...this.#counts].filter(([interval]) => Math.abs(interval / usual - 1) <= 0.1);
    const count = alike.reduce((sum, [, counter]) => sum + counter.count, 0);
    return this.total >= STEADY_INTERVALS && count >= this.total * 0.75;
  }

  #count(interval: number, times: number): void {
    const rounded = interval < 1000 ? Math.round(interval) : Math.round(interval / 1000) * 1000;
    if (rounded !== this.#latest.interval) {
      this.#latest = { interval: rounded, counter: this.#counts.get(rounded) ?? { count: 0 } };
      this.#counts.set(rounded, this.#latest.counter);
    }
    this.#latest.counter.count += times;
    this.total += times;
  }
}

export class PaceMeter {
  readonly #numbers = new Intervals();
  readonly #texts = new Intervals();

  /** Takes a series' entries in order of time. */
  add(entry: HistoryEntry): void {
    if (isSummary(entry)) this.#numbers.add(entry.first.time, entry.last.time, entry.count);
    else (typeof entry.value === 'string' ? this.#texts : this.#numbers).add(entry.time, entry.time, 1);
  }

  pace(grace: number): Pace {
    const isNumeric = !this.#numbers.isEmpty || this.#texts.isEmpty;
    const intervals = isNumeric ? this.#numbers : this.#texts;
    const usual = intervals.median();
    // Otherwise two readings a week apart would vouch for the week between them.
    const believed = usual !== undefined && (usual <= HOUR || intervals.isSteadyAt(usual));
    const longest = believed ? GAP_INTERVALS * usual : usual === undefined ? 0 : HOUR;
    return { isNumeric, usual, longest: Math.max(grace, longest) };
  }
}
