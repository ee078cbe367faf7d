import type { Socket } from 'node:net';
import type { FastifyReply } from 'fastify';
import type { CountRefusal } from '../model/refusals.js';
import { HttpError, Refused } from './request.js';

/** Counts the responses that stay open, of every stream and page. */
export class OpenResponses {
  /** How many subscribers have been dropped for falling behind, since the server started. */
  dropped = 0;
  readonly #limit: () => number;
  readonly #refused: CountRefusal;
  /** The function that ends each open response, for when the server closes. */
  readonly #open = new Set<{ readonly end: () => void }>();

  constructor(limit: () => number, refused: CountRefusal) {
    this.#limit = limit;
    this.#refused = refused;
  }

  get size(): number {
    return this.#open.size;
  }

  /** Counts the response until it closes. Throws if `limits.subscribers` leaves no room for it. */
  admit(reply: FastifyReply, end: () => void): void {
    if (reply.raw.destroyed) throw new HttpError(400, 'the client has left');
    if (this.size >= this.#limit()) {
      void reply.header('connection', 'close');
      const detail = `there are too many subscribers (limits.subscribers is ${this.#limit()})`;
      throw new Refused(503, 'limits.subscribers', detail, 5);
    }
    const place = { end };
    this.#open.add(place);
    reply.raw.once('close', () => this.#open.delete(place));
  }

  /** Drops a subscriber that has fallen behind. */
  drop(socket: Socket): void {
    this.dropped++;
    this.#refused(
      'limits.subscriber_lag',
      socket.remoteAddress,
      'a subscriber did not read what it was sent',
    );
    socket.destroy();
  }

  endAll(): void {
    for (const { end } of this.#open) end();
  }
}
