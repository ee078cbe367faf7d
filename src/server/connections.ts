/** Bounds the memory that clients can hold, by limiting how many connections there are and how long each may stall. */
import type { Socket } from 'node:net';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { CountRefusal } from '../model/refusals.js';
import { PendingLogins } from '../transport/pending-logins.js';
import { Refused } from './request.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The request's body may go on for ever. */
    endlessBody?: boolean;
  }
}

const BODY_TIME = 60_000;
const LONGEST_STALL = 120_000;
/** The requests that a connection which has not logged in may send ahead of their answers. */
const MOST_PIPELINED = 4;

type Limits = () => Record<'connections' | 'logins', number>;

/** A connection has logged in once the guards have let one of its requests through to a route that needs a right. */
export class Connections {
  readonly #limits: Limits;
  readonly #refused: CountRefusal;
  readonly #pending: PendingLogins;
  readonly #unanswered = new WeakMap<Socket, number>();
  /** The open requests by socket, since a pipelined request's answer is never closed if its connection is lost first. */
  readonly #loggedIn = new Map<Socket, Set<FastifyRequest>>();
  /** Those that have no open request, longest idle first. */
  readonly #idle = new Set<Socket>();

  constructor(app: FastifyInstance, limits: Limits, refused: CountRefusal) {
    this.#limits = limits;
    this.#refused = refused;
    this.#pending = new PendingLogins(() => limits().logins, refused);
    app.server.on('connection', (socket) => this.#pending.add(socket));
    app.server.prependListener(
      'clientError',
      ({ code = '' }: NodeJS.ErrnoException, { remoteAddress }: Socket) => {
        if (code === 'ERR_HTTP_REQUEST_TIMEOUT')
          refused('too slow', remoteAddress, "a request's headers did not arrive within a minute");
        else if (code.startsWith('HPE_'))
          refused('not HTTP', remoteAddress, `the request cannot be read as plain HTTP (${code})`);
      },
    );
    app.addHook('onRequest', (request, reply, next) => {
      if (!this.#loggedIn.has(request.socket)) this.#limitPipelining(reply);
      if (request.socket.destroyed) return void reply.hijack();
      this.#limitBodyTime(reply);
      next(this.#lackOfRoom(reply));
    });
    // An answer is in memory until it has been read. Endless ones do not come this way: see `Subscriber`.
    app.addHook('onSend', (_request, { raw }, payload, next) => {
      raw.setTimeout(LONGEST_STALL, () => this.#drop(raw.req.socket, 'too slow', 'an answer was not read'));
      next(null, payload);
    });
  }

  /** The requests that have been admitted and are still open. */
  *requests(): Generator<FastifyRequest> {
    for (const requests of this.#loggedIn.values()) yield* requests;
  }

  /** Counts a request that the guards have let through. At the limit, its connection takes an idle one's place. */
  admit({ request, raw }: FastifyReply): undefined {
    const { socket } = request;
    const requests = this.#loggedIn.get(socket) ?? this.#logIn(socket);
    requests.add(request);
    this.#idle.delete(socket);
    raw.once('close', () => {
      requests.delete(request);
      if (requests.size === 0 && this.#loggedIn.has(socket)) this.#idle.add(socket);
    });
  }

  #logIn(socket: Socket): Set<FastifyRequest> {
    const [longestIdle] = this.#idle;
    if (longestIdle && this.#loggedIn.size >= this.#limits().connections) {
      this.#drop(longestIdle, 'limits.connections', 'an idle connection was closed to make room for another');
      this.#forget(longestIdle);
    }
    const requests = new Set<FastifyRequest>();
    this.#pending.delete(socket);
    this.#loggedIn.set(socket, requests);
    socket.once('close', () => this.#forget(socket));
    return requests;
  }

  #forget(socket: Socket): void {
    this.#loggedIn.delete(socket);
    this.#idle.delete(socket);
  }

  #lackOfRoom(reply: FastifyReply): Refused | undefined {
    const { connections } = this.#limits();
    if (this.#loggedIn.size - this.#idle.size < connections || this.#loggedIn.has(reply.request.socket))
      return undefined;
    void reply.header('connection', 'close');
    const detail = `there are too many connections (limits.connections is ${connections})`;
    return new Refused(503, 'limits.connections', detail, 5);
  }

  #limitPipelining({ request: { socket }, raw }: FastifyReply): void {
    const add = (change: number) =>
      this.#unanswered.set(socket, (this.#unanswered.get(socket) ?? 0) + change);
    add(1);
    raw.once('close', () => add(-1));
    if (this.#unanswered.get(socket)! > MOST_PIPELINED)
      this.#drop(socket, 'pipelining', 'it sent too many requests at once, and had not logged in');
  }

  /** Node's own `requestTimeout` allows no exception for a route. */
  #limitBodyTime(reply: FastifyReply): void {
    const { raw, headers, routeOptions, socket } = reply.request;
    if (!(headers['content-length'] ?? headers['transfer-encoding'])) return;
    const timer = setTimeout(() => {
      if (raw.complete || (routeOptions.config.endlessBody && !reply.sent)) return;
      this.#drop(socket, 'too slow', "a request's body did not arrive within a minute");
    }, BODY_TIME).unref();
    // A request that was answered before its body had come is not closed with its socket.
    const stop = () => {
      clearTimeout(timer);
      socket.off('close', stop);
    };
    raw.once('close', stop);
    if (!this.#loggedIn.has(socket)) socket.once('close', stop);
  }

  #drop(socket: Socket, cause: string, detail: string): void {
    if (!socket.destroyed) this.#refused(cause, socket.remoteAddress, detail);
    socket.destroy();
  }
}
