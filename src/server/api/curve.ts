import type { Point, Summary } from '../../store/history/contract.js';

const MOST_STRETCHES = 800;

/**
 * A series thinned for a plot: the lowest and the highest reading of each stretch of time, so that a spike shows
 * however long the range, and the newest, so that the curve ends where the readings do. They may come in any order.
 */
export class Curve {
  /** The length of a stretch, which doubles whenever there are too many. */
  #step = 1;
  #stretches = new Map<number, { low: Point; high: Point }>();
  #newest: Point | undefined;
  /** The longest summary. The page must not take the time between its points for a silence. */
  #coarsest = 0;

  readonly #range: number;

  /** `range` is the length of the plot, if it is known. It saves doubling the step many times over. */
  constructor(range = 0) {
    this.#range = range;
  }

  add(point: Point): void {
    if (point.time >= (this.#newest?.time ?? -Infinity)) this.#newest = point;
    this.#place(point);
    while (this.#stretches.size > MOST_STRETCHES) {
      const extremes = this.#extremes();
      this.#step = Math.max(2 * this.#step, Math.ceil(this.#range / (MOST_STRETCHES - 1)));
      this.#stretches = new Map();
      for (const extreme of extremes) this.#place(extreme);
    }
  }

  /** Adds a summary's extremes, if they lie in the range. */
  addSummary({ first, min, max, last }: Summary, since: number, until: number): void {
    this.#coarsest = Math.max(this.#coarsest, last.time - first.time);
    if (min.time >= since && min.time < until) this.add(min);
    if (max !== min && max.time >= since && max.time < until) this.add(max);
    if (last.time < until && last.time >= (this.#newest?.time ?? since)) this.#newest = last;
  }

  /** In order of time, with no time twice. */
  points(): { step: number; times: number[]; values: number[] } {
    const kept = this.#extremes().concat(this.#newest ?? []);
    const byTime = new Map(kept.sort((a, b) => a.time - b.time).map(({ time, value }) => [time, value]));
    return {
      step: Math.max(this.#step, this.#coarsest),
      times: [...byTime.keys()],
      values: [...byTime.values()],
    };
  }

  #place(point: Point): void {
    const index = Math.floor(point.time / this.#step);
    const stretch = this.#stretches.get(index);
    if (!stretch) this.#stretches.set(index, { low: point, high: point });
    else if (point.value < stretch.low.value) stretch.low = point;
    else if (point.value >= stretch.high.value) stretch.high = point;
  }

  #extremes(): Point[] {
    return [...this.#stretches.values()].flatMap(({ low, high }) => [low, high]);
  }
}
