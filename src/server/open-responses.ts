import type { FastifyReply } from 'fastify';
import { HttpError } from './request.js';

/** Counts the responses that stay open, of every stream and page. */
export class OpenResponses {
  /** How many subscribers have been dropped for falling behind, since the server started. */
  dropped = 0;
  readonly #limit: () => number;
  /** The function that ends each open response, for when the server closes. */
  readonly #open = new Set<{ readonly end: () => void }>();

  constructor(limit: () => number) {
    this.#limit = limit;
  }

  get size(): number {
    return this.#open.size;
  }

  /** Counts the response until it closes. Throws if `limits.subscribers` leaves no room for it. */
  admit(reply: FastifyReply, end: () => void): void {
    if (reply.raw.destroyed) throw new HttpError(400, 'the client has left');
    if (this.size >= this.#limit()) {
      void reply.headers({ 'retry-after': 5, connection: 'close' });
      throw new HttpError(503, `there are too many subscribers (limits.subscribers is ${this.#limit()})`);
    }
    const place = { end };
    this.#open.add(place);
    reply.raw.once('close', () => this.#open.delete(place));
  }

  endAll(): void {
    for (const { end } of this.#open) end();
  }
}
