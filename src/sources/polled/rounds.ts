import { setTimeout as sleep } from 'node:timers/promises';
import type { Outage } from '../../transport/outage.js';
import type { SourceListener } from '../source.js';

export const DEFAULT_POLL = 10_000;

const LONGEST_TIMER = 2 ** 31 - 1;
const PATIENCE = 180_000;

/** How many polls in a row must fail before that is told: three, or fewer if those would take over three minutes. */
export const missesAllowed = (poll: number) => Math.min(3, Math.ceil(PATIENCE / poll));

/**
 * Runs `round` soon and then every `poll`, until `signal` is aborted. Rounds never overlap, and one that is late is not
 * made up for. A round may resolve to a shorter wait for the next. It must throw nothing but the abort.
 */
export function startRounds(poll: number, signal: AbortSignal, round: () => Promise<number | void>): void {
  async function run(): Promise<never> {
    for (let due = performance.now(); ;) {
      const wait = Math.max(0, due - performance.now());
      await sleep(Math.min(wait, LONGEST_TIMER), undefined, { signal });
      if (wait > LONGEST_TIMER) continue;
      due = Math.max(due + ((await round()) ?? poll), performance.now());
    }
  }
  run().catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
}

/** Says whether a source that asks one thing is up, from how its polls fare. */
export class Liveness {
  readonly #listener: SourceListener;
  readonly #allowed: number;
  #up = false;
  #misses = 0;

  constructor(listener: SourceListener, poll: number) {
    this.#listener = listener;
    this.#allowed = missesAllowed(poll);
  }

  answered(): void {
    this.#misses = 0;
    if (!this.#up) this.#listener.up();
    this.#up = true;
  }

  /** A source that has not answered yet is down at its first miss. */
  missed(outage: Outage): void {
    this.#listener.message({ fault: { reason: 'poll failed', detail: outage.cause }, failed: true });
    if (++this.#misses < this.#allowed && this.#up) return;
    this.#up = false;
    this.#listener.down(outage);
  }
}
