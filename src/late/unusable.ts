/**
 * Finds where an upload holds only failed readings or text. Once usable readings follow such a stretch, no alert is
 * blind any more, and yet nobody knows what happened in it.
 */
import type { StatefulPart, StateReader } from '../model/state.js';
import { keyOf, StoredMap } from '../store/stored-map.js';
import type { Trail } from './trails.js';

/** The most failures that are kept of one series, and the most series. */
const MOST_FAILURES = 100;
const MOST_SERIES = 1000;

/** A stored format. `lag` is how long after its own time the reading came. */
type Failure = readonly [time: number, lag: number];

export interface Unusable {
  readonly device: string;
  readonly property: string;
  /** The time of its first reading, and that of the next usable one. */
  readonly from: number;
  readonly until: number;
}

export class UnusableStretches {
  readonly #failures: StoredMap<readonly Failure[]>;

  constructor(stored: StateReader) {
    this.#failures = new StoredMap('late.failures', stored);
  }

  get state(): StatefulPart {
    return this.#failures;
  }

  /** Of a series with many failures, the one that is nearest to the one before it is forgotten. */
  failed(device: string, property: string, time: number, now: number): void {
    const key = keyOf(device, property);
    const known = this.#failures.get(key);
    if (!known && this.#failures.size >= MOST_SERIES) this.#failures.delete(this.#failures.entries()[0]![0]);
    const all = [...(known ?? []), [time, now - time] as const].sort(([a], [b]) => a - b);
    if (all.length > MOST_FAILURES) {
      const steps = all.slice(1, -1).map(([later], index) => later - all[index]![0]);
      all.splice(1 + steps.indexOf(Math.min(...steps)), 1);
    }
    this.#failures.set(key, all);
  }

  /** Gives the stretches of a series that lasted `least` longer than they took to come, and forgets their failures. */
  take(device: string, property: string, { seen, unseen }: Trail, least: number): Unusable[] {
    const key = keyOf(device, property);
    const readings = seen.concat(unseen);
    const isNumeric = readings.some(({ value }) => typeof value === 'number');
    const failures = this.#failures.get(key) ?? [];
    const marks = [
      ...failures.map(([time, lag]) => ({ time, lag, usable: false })),
      ...readings.map(({ time, arrival, value }) => ({
        time,
        lag: arrival - time,
        usable: !isNumeric || typeof value !== 'string',
      })),
    ].sort((a, b) => a.time - b.time);

    const found: Unusable[] = [];
    let first: (typeof marks)[number] | undefined;
    for (const [index, mark] of marks.entries()) {
      if (!mark.usable) first ??= mark;
      else if (first) {
        if (first.lag - marks[index - 1]!.lag >= least)
          found.push({ device, property, from: first.time, until: mark.time });
        first = undefined;
      }
    }
    const unended = failures.filter(([time]) => first && time >= first.time);
    if (unended.length === 0) this.#failures.delete(key);
    else if (unended.length < failures.length) this.#failures.set(key, unended);
    return found;
  }
}
