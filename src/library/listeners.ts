import type { ResultListener, RuleResult } from './api.js';

/** Gives each result to every listener, in order, even if a listener throws or causes further results. */
export class Listeners {
  /** Replaced and never changed, so that a listener may add or remove one while a result is being delivered. */
  #listeners: readonly ResultListener[] = [];
  #waiting: RuleResult[] = [];
  #delivering = false;

  add(listener: ResultListener): void {
    if (typeof listener !== 'function') throw new TypeError('a listener must be a function');
    if (!this.#listeners.includes(listener)) this.#listeners = [...this.#listeners, listener];
  }

  remove(listener: ResultListener): void {
    this.#listeners = this.#listeners.filter((each) => each !== listener);
  }

  /** A result that nobody listens for is dropped, unless it is to be kept for the first listener. */
  enqueue(result: RuleResult, keep: boolean): void {
    if (keep || this.#listeners.length > 0) this.#waiting.push(result);
  }

  /** Adds what listeners throw to `errors`. Called from within a listener, it leaves the work to the outer call. */
  deliver(errors: unknown[]): void {
    if (this.#delivering || this.#listeners.length === 0) return;
    this.#delivering = true;
    while (this.#waiting.length > 0) {
      for (const result of this.#waiting.splice(0)) {
        for (const listener of this.#listeners) {
          try {
            listener(result);
          } catch (error) {
            errors.push(error);
          }
        }
      }
    }
    this.#delivering = false;
  }
}
