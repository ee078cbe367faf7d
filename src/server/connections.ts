/** Bounds the memory that clients can hold, by limiting how many connections there are and how long each may stall. */
import type { FastifyInstance } from 'fastify';
import { refuse } from './guards.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The request's body may go on for ever. */
    endlessBody?: boolean;
  }
}

const BODY_TIME = 60_000;
const LONGEST_STALL = 120_000;
/** Connections past the limit that are let in, to be told why they are refused. Any more are closed unanswered. */
const MOST_REFUSED = 100;

export function limitConnections(app: FastifyInstance, limit: () => number): void {
  const surplus = new WeakSet<object>();
  let open = 0;
  const closed = () => open--;
  app.server.on('connection', (socket) => {
    socket.once('close', closed);
    if (++open > limit() + MOST_REFUSED) socket.destroy();
    else if (open > limit()) surplus.add(socket);
  });

  app.addHook('onRequest', ({ raw, headers, routeOptions }, reply, next) => {
    if (surplus.has(raw.socket)) {
      void reply.headers({ 'retry-after': 5, connection: 'close' });
      return void refuse(reply, 503, `there are too many connections (limits.connections is ${limit()})`);
    }
    // Node's own `requestTimeout` allows no exception for a route.
    if (headers['content-length'] ?? headers['transfer-encoding']) {
      const { socket } = raw;
      const mayGoOn = () => routeOptions.config.endlessBody && !reply.sent;
      const timer = setTimeout(() => raw.complete || mayGoOn() || socket.destroy(), BODY_TIME).unref();
      raw.once('close', () => clearTimeout(timer));
    }
    next();
  });

  // An answer is in memory until it has been read. Endless ones do not come this way: see `Subscriber`.
  app.addHook('onSend', (_request, { raw }, payload, next) => {
    raw.setTimeout(LONGEST_STALL);
    next(null, payload);
  });
}
