import type { Clock } from './clock.js';

/**
 * Wakes the gateway when the engine next has work. A timer that is pushed back, as `missing` is by every reading,
 * costs one early wake-up and no new timer.
 */
export class WakeTimer {
  readonly #clock: Clock;
  readonly #wake: () => void;
  #due = Infinity;
  #cancel: (() => void) | undefined;

  constructor(clock: Clock, wake: () => void) {
    this.#clock = clock;
    this.#wake = wake;
  }

  /** Makes sure that the gateway is woken at `due` or sooner. Both arguments are engine times. */
  wakeBy(due: number, now: number): void {
    if (due >= this.#due) return;
    this.#cancel?.();
    this.#due = due;
    this.#cancel = this.#clock.after(due - now, this.#fire);
  }

  /** Engine time has been stepped, so the next `wakeBy` sets the timer anew. */
  forget(): void {
    this.#due = Infinity;
  }

  stop(): void {
    this.#cancel?.();
  }

  readonly #fire = () => {
    this.#due = Infinity;
    this.#wake();
  };
}
