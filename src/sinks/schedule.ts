import { inPeriod, nextEdge, parsePeriod, type Place, type WeeklyPeriod } from '../rdf/period.js';
import type { SinkOptions } from './options.js';

export type { Place };

/** When a sink is on duty: within any of the periods under its `during`, or without that key, always. */
export class Schedule {
  readonly #periods: readonly WeeklyPeriod[];
  readonly #place: Place;
  /** The stretch that was last asked about. Local time is slow to work out, and every open alert asks. */
  #known = { from: -Infinity, until: Infinity, onDuty: true };

  constructor({ during = [] }: SinkOptions, place: Place) {
    this.#periods = [during].flat().map((text) => parsePeriod(text)!);
    this.#place = place;
    if (this.#periods.length > 0) this.#known.until = -Infinity;
  }

  onDuty(time: number): boolean {
    return this.#stretchAt(time).onDuty;
  }

  /** The first instant after `time` at which `onDuty` may change, or `Infinity`. */
  nextChange(time: number): number {
    return this.#stretchAt(time).until;
  }

  #stretchAt(time: number) {
    if (time < this.#known.from || time >= this.#known.until)
      this.#known = {
        from: time,
        until: Math.min(...this.#periods.map((period) => nextEdge(time, period, this.#place))),
        onDuty: this.#periods.some((period) => inPeriod(time, period, this.#place)),
      };
    return this.#known;
  }
}
