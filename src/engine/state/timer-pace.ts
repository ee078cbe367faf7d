/** The length of the periods in which firings are counted. They begin at its multiples, whenever the engine started. */
export const PACE_PERIOD = 5000;

export type StoredPace = [period: number, firings: [owner: string, count: number][]];

/** Counts how often each owner's timers have fired in the present period. */
export class TimerPace {
  #period: number;
  readonly #firings: Map<string, number>;

  constructor([period, firings]: StoredPace = [0, []]) {
    this.#period = period;
    this.#firings = new Map(firings);
  }

  /** Counts one firing, and says whether that is more than `most`. If so, the count begins again. */
  passes(owner: string, time: number, most: number): boolean {
    const period = Math.floor(time / PACE_PERIOD);
    if (period !== this.#period) this.#firings.clear();
    this.#period = period;
    const firings = (this.#firings.get(owner) ?? 0) + 1;
    this.#firings.set(owner, firings > most ? 0 : firings);
    return firings > most;
  }

  encode(): StoredPace {
    return [this.#period, [...this.#firings]];
  }
}
