import { setTimeout as sleep } from 'node:timers/promises';
import { logSubject } from '../transport/nats-fleet.js';
import type { NatsLink } from '../transport/nats-link.js';
import { RETRY_DELAY } from '../transport/outage.js';
import { allPartitions, type FleetOptions } from '../config/fleet-options.js';

/** Puts a rule set into every partition's log, and keeps trying until each has it or a later rule set replaces it. */
export class Announcer {
  readonly #link: NatsLink;
  readonly #fleet: FleetOptions;
  readonly #signal: AbortSignal;
  #latest: Uint8Array | undefined;
  #turn = Promise.resolve(false);

  constructor(link: NatsLink, fleet: FleetOptions, signal: AbortSignal) {
    this.#link = link;
    this.#fleet = fleet;
    this.#signal = signal;
  }

  /**
   * Resolves to whether every log has the rules. That is false if later rules replaced them, or if the worker stops.
   */
  announce(rules: Uint8Array): Promise<boolean> {
    this.#latest = rules;
    return (this.#turn = this.#turn.then(async () => {
      const taken = await Promise.all(
        allPartitions(this.#fleet).map((partition) => this.#appendWithRetry(partition, rules)),
      );
      return !taken.includes(false);
    }));
  }

  async #appendWithRetry(partition: number, rules: Uint8Array): Promise<boolean> {
    while (this.#latest === rules && !this.#signal.aborted) {
      try {
        const session = await this.#link.session();
        await session.append(logSubject(this.#fleet.name, this.#fleet, partition, 'rules'), rules);
        return true;
      } catch {
        await sleep(RETRY_DELAY, undefined, { ref: false });
      }
    }
    return false;
  }
}
