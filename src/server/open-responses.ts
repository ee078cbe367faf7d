import type { FastifyReply } from 'fastify';
import { HttpError } from './request.js';

/** Counts the responses that stay open, of every stream and page. */
export class OpenResponses {
  /** Since the server started, for falling behind. */
  dropped = 0;
  readonly #limit: () => number;
  /** What ends each, for when the server closes. */
  readonly #present = new Set<{ readonly end: () => void }>();

  constructor(limit: () => number) {
    this.#limit = limit;
  }

  get size(): number {
    return this.#present.size;
  }

  /** Holds a place until the response closes, or throws if there is none. */
  admit(reply: FastifyReply, end: () => void): void {
    if (reply.raw.destroyed) throw new HttpError(400, 'the client has left');
    if (this.size >= this.#limit()) {
      void reply.headers({ 'retry-after': 5, connection: 'close' });
      throw new HttpError(503, `there are too many subscribers (limits.subscribers is ${this.#limit()})`);
    }
    const place = { end };
    this.#present.add(place);
    reply.raw.once('close', () => this.#present.delete(place));
  }

  dismiss(): void {
    for (const { end } of this.#present) end();
  }
}
