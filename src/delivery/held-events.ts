/**
 * Tells a bad event from a bad spell of the receiver. No answer says which it is, so the event at the head of the queue
 * is held, and later events are tried one at a time as probes. While they fail too, it is an outage and nothing is set
 * aside. Once a probe is taken and the head still fails, the fault lies with the held events.
 *
 * A probe that is taken has overtaken the held events. It stays in the queue, so that it is sent again in its turn if
 * one of them gets through after all. All this is in memory: a restart only repeats the probes.
 */

/** How much a kind of failure says about the event that met it. */
export interface Suspicion {
  /** Probes begin after this many such failures in a row. */
  readonly patience: number;
  /** Probes for each second of back-off. */
  readonly probeRate: number;
  /** The head is at fault once it has missed this many of the successes that the probes' share would have given it. */
  readonly proof: number;
}

export const SUSPICIONS = {
  /** The receiver said no to what it was sent. */
  refused: { patience: 1, probeRate: 10, proof: 0 },
  /** It erred, hung up or kept silent, as it may also do by chance. */
  failed: { patience: 5, probeRate: 1, proof: 5 },
  /** It said that it takes nothing at present, which is nearly always true. */
  unavailable: { patience: 100, probeRate: 0, proof: 5 },
} as const satisfies Record<string, Suspicion>;

/** Positions are those of `OutgoingBatch`. */
export class HeldEvents {
  /** The positions of the probes that were taken. */
  readonly overtakers = new Set<number>();
  #last = 0;
  #lastTaken = 0;
  #probes = 0;
  #failuresSinceTaken = 0;
  #proven = false;

  /** The position of the last event that was tried. The next probe comes after it. */
  get last(): number {
    return this.#last;
  }

  /** Records a failure of the event at the head, and says whether the fault is now known to be its own. */
  headFailed(position: number, { proof }: Suspicion): boolean {
    this.#last = Math.max(this.#last, position);
    if (position >= this.#lastTaken) return false;
    return (this.#proven ||= ++this.#failuresSinceTaken * this.overtakers.size >= proof * this.#probes);
  }

  probed(position: number, taken: boolean): void {
    this.#last = position;
    this.#probes++;
    if (!taken) return;
    this.#lastTaken = position;
    this.overtakers.add(position);
  }
}
