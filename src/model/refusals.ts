import type { Log } from './log.js';
import type { Redact } from './redaction.js';

/** The parts of the gateway to which clients connect. */
export type Listener = 'server' | 'broker';

/**
 * Counts a client that was turned away or dropped. `cause` is a metric's label, so it must come from a fixed set.
 * `detail` says what happened, and `address` to whom.
 */
export type CountRefusal = (cause: string, address: string | undefined, detail: string) => void;

export interface RefusalCount {
  readonly listener: Listener;
  readonly cause: string;
  readonly count: number;
  /** The time, the client's address and the detail of the last such refusal. */
  readonly last: string;
  readonly address: string | undefined;
  readonly detail: string;
}

const LOG_INTERVAL = 60_000;
const LONGEST_DETAIL = 300;

/** The refusals of clients since the start, by cause. Each cause is logged at most once a minute. */
export class Refusals {
  readonly #counts = new Map<string, { entry: RefusalCount; loggedAt: number }>();
  readonly #log: Log;
  readonly #redact: Redact;

  constructor(log: Log, redact: Redact) {
    this.#log = log;
    this.#redact = redact;
  }

  counter(listener: Listener): CountRefusal {
    return (cause, address, text) => {
      const key = `${listener} ${cause}`;
      const earlier = this.#counts.get(key);
      const count = (earlier?.entry.count ?? 0) + 1;
      const detail = this.#redact(text).slice(0, LONGEST_DETAIL);
      let loggedAt = earlier?.loggedAt ?? -Infinity;
      if (performance.now() - loggedAt >= LOG_INTERVAL) {
        loggedAt = performance.now();
        this.#log.warn(
          { listener, cause, count, address },
          `the ${listener} refused ${address ?? 'a client'} (${cause}): ${detail}`,
        );
      }
      const last = new Date().toISOString();
      this.#counts.set(key, { entry: { listener, cause, count, last, address, detail }, loggedAt });
    };
  }

  list(): RefusalCount[] {
    return [...this.#counts.values()].map(({ entry }) => entry);
  }
}
