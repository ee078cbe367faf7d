import { Refused } from './request.js';

declare module 'fastify' {
  interface FastifyInstance {
    uploads: Uploads;
  }
}

/** What holding one chunk costs beyond its bytes. Without this, a body sent a byte at a time would seem small. */
const CHUNK_OVERHEAD = 200;

/** The part of one request's body that is in memory. */
export interface Upload {
  hold(chunk: Buffer): void;
  /** Call it when the chunks are let go. It may then hold others. */
  release(): void;
}

/**
 * Bounds the memory of all the bodies that are still arriving. Past the limit, the one that holds the most is refused,
 * so that slow uploads cannot keep a sensor's small message out.
 */
export class Uploads {
  readonly #limit: () => number;
  /** The bytes that each upload holds, by the function that refuses it. */
  readonly #held = new Map<(refusal: Refused) => void, number>();
  #total = 0;

  constructor(limit: () => number) {
    this.#limit = limit;
  }

  /** `refuse` must let the upload's chunks go, and hold no more. */
  begin(refuse: (refusal: Refused) => void): Upload {
    return {
      hold: (chunk) => {
        const cost = chunk.length + CHUNK_OVERHEAD;
        this.#held.set(refuse, (this.#held.get(refuse) ?? 0) + cost);
        this.#total += cost;
        while (this.#total > this.#limit()) this.#refuseLargest();
      },
      release: () => this.#release(refuse),
    };
  }

  #release(upload: (refusal: Refused) => void): void {
    this.#total -= this.#held.get(upload) ?? 0;
    this.#held.delete(upload);
  }

  #refuseLargest(): void {
    const [refuse] = [...this.#held].reduce((most, own) => (own[1] > most[1] ? own : most));
    this.#release(refuse);
    const detail = `too much is being uploaded at once (limits.uploads is ${this.#limit()})`;
    refuse(new Refused(503, 'limits.uploads', detail, 5));
  }
}
