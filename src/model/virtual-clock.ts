import type { Clock } from './clock.js';

interface PendingTimer {
  readonly due: number;
  readonly run: () => void;
}

/** A clock that moves only when it is told to. */
export class VirtualClock implements Clock {
  #elapsed = 0;
  #origin: number;
  /** Sorted by due time, then by the order in which they were set. */
  readonly #waiting: PendingTimer[] = [];

  constructor(
    now: number,
    readonly boot = 'virtual',
  ) {
    this.#origin = now;
  }

  now(): number {
    return this.#origin + this.#elapsed;
  }

  monotonic(): number {
    return this.#elapsed;
  }

  after(delay: number, run: () => void): () => void {
    const timer = { due: this.#elapsed + Math.max(0, delay), run };
    this.#waiting.splice(this.#waiting.findLastIndex(({ due }) => due <= timer.due) + 1, 0, timer);
    return () => {
      const index = this.#waiting.indexOf(timer);
      if (index >= 0) this.#waiting.splice(index, 1);
    };
  }

  /** Lets time pass, and runs each timer that falls due at its own time. */
  pass(duration: number): void {
    const end = this.#elapsed + duration;
    for (let next = this.#waiting[0]; next && next.due <= end; next = this.#waiting[0]) {
      this.#waiting.shift();
      this.#elapsed = next.due;
      next.run();
    }
    this.#elapsed = end;
  }

  /** Sets the wall clock; no time passes. */
  step(to: number): void {
    this.#origin = to - this.#elapsed;
  }
}
