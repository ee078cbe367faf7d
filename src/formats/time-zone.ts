import { DAY } from '../model/duration.js';
import { offsetAt } from '../rdf/local-time.js';

const QUARTER_HOUR = 900_000;

export function isTimeZone(name: string): boolean {
  try {
    return Number.isFinite(offsetAt(0, name));
  } catch {
    return false;
  }
}

/** Turns the local times that messages carry into instants. */
export class TimeZone {
  readonly #name: string;

  constructor(name: string) {
    this.#name = name;
  }

  /**
   * The first and the last instant at which clocks show `local`. They differ in the hour that autumn repeats.
   * A time that spring skips is read as by a clock that was not put forward.
   */
  instants(local: number): readonly [first: number, last: number] {
    const [before, after] = [this.#offset(local - DAY), this.#offset(local + DAY)];
    const [first, last] = [local - before, local - after];
    if (before === after || this.#offset(last) !== after) return [first, first];
    return this.#offset(first) === before ? [first, last] : [last, last];
  }

  /** Whether clocks go back within a day of `local`. */
  goesBackNear(local: number): boolean {
    return this.#offset(local - DAY) > this.#offset(local + DAY);
  }

  nearest(local: number, to: number): number {
    const [first, last] = this.instants(local);
    return Math.abs(first - to) <= Math.abs(last - to) ? first : last;
  }

  /** Offsets change only on a quarter of an hour, so rounding the instant lets more look-ups hit the cache of `offsetAt`. */
  #offset(instant: number): number {
    return offsetAt(Math.floor(instant / QUARTER_HOUR) * QUARTER_HOUR, this.#name);
  }
}
