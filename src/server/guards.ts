import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { isLoopback } from '../transport/addresses.js';
import type { ServerOptions } from '../config/server-options.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Whether the route needs the token. Without this, `server.public` decides. */
    token?: 'always' | 'never';
  }
}

export const refuse = (reply: FastifyReply, status: number, error: string) =>
  reply.code(status).send({ error });

const digest = (text: string) => createHash('sha256').update(text).digest();

const isSecret = (given: string, secret: string) => timingSafeEqual(digest(given), digest(secret));

/**
 * `NAME=VALUE`, which stands for the token until that changes. Browsers send a host's cookies to all its ports, so
 * it does not hold the token itself, and two gateways on one host get different names.
 */
export function sessionCookie(token: string): string {
  const proof = createHmac('sha256', token).update('session 2').digest('hex');
  return `retegate-${proof.slice(0, 8)}=${proof.slice(8)}`;
}

function hasToken({ headers }: FastifyRequest, token: string): boolean {
  const given = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  if (given !== undefined) return isSecret(given, token);
  const cookie = sessionCookie(token);
  return (headers.cookie?.match(/\bretegate-[^;\s]*/g) ?? []).some((one) => isSecret(one, cookie));
}

/** An image or a script that another site's page asks for has no `Origin`, but browsers mark it so. */
const isEmbedded = ({ headers }: FastifyRequest) =>
  headers['sec-fetch-mode'] === 'no-cors' && /^(?:cross|same)-site$/.test(String(headers['sec-fetch-site']));

/** Compares whole segments of the path as the router parsed it, so that no other spelling of a URL gets past. */
function isPublic(request: FastifyRequest, prefixes: readonly string[]): boolean {
  const values = request.params as Record<string, string | undefined>;
  const segments = (request.routeOptions.url ?? '')
    .split('/')
    .map((segment) =>
      segment.startsWith(':') ? values[segment.slice(1)] : (values[segment === '*' ? '*' : ''] ?? segment),
    );
  return prefixes.some((prefix) =>
    prefix
      .replace(/\/$/, '')
      .split('/')
      .every((segment, index) => segment === segments[index]),
  );
}

const isOwnOrigin = (origin: string, host: string) =>
  URL.canParse(origin) && new URL(origin).host === host.toLowerCase();

const isForeign = ({ headers: { origin, host = '' } }: FastifyRequest) =>
  origin !== undefined && !isOwnOrigin(origin, host);

/**
 * Any page that the user visits can send requests to a loopback port, and by pointing its own name at 127.0.0.1 can
 * read the answers too. `Origin` gives the first away and `Host` the second. Returns why the request is forbidden.
 */
function forbiddenSite(request: FastifyRequest, { token, origins }: ServerOptions): string | undefined {
  const { origin, host = '' } = request.headers;
  const hostname = host.replace(/:\d*$/, '').replace(/^\[(.*)\]$/, '$1');
  if (token === undefined && host !== '' && !isLoopback(hostname.toLowerCase()))
    return 'without `server.token`, only requests for localhost are served';
  if (isForeign(request) && !origins.includes(origin!))
    return 'this origin is not listed in `server.origins`';
  return origin === undefined && isEmbedded(request) ? "another site's page may not embed this" : undefined;
}

function isAuthorised(request: FastifyRequest, { token, public: prefixes }: ServerOptions): boolean {
  const needed = request.routeOptions.config.token;
  if (token === undefined || needed === 'never' || hasToken(request, token)) return true;
  return needed !== 'always' && isPublic(request, prefixes);
}

/**
 * Decides who is served, before any body is read. Call the returned function when the options have changed: it closes
 * each request that is still open, such as a subscription, and that would now be refused.
 */
export function guard(app: FastifyInstance, options: () => ServerOptions): () => void {
  // The open requests by socket, since a pipelined request's answer is never closed if its connection is lost first.
  const open = new Map<Socket, Set<FastifyRequest>>();
  app.addHook('onRequest', (request, reply, next) => {
    void reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    const forbidden = forbiddenSite(request, options());
    if (forbidden) return void refuse(reply, 403, forbidden);
    if (isForeign(request)) {
      void reply.headers({ 'access-control-allow-origin': request.headers.origin, vary: 'Origin' });
      if (request.method === 'OPTIONS') return void allowPreflight(request, reply);
    }
    if (!isAuthorised(request, options())) {
      void reply.header('www-authenticate', 'Bearer');
      return void refuse(reply, 401, 'send `server.token` as "Authorization: Bearer TOKEN"');
    }
    const { socket } = request;
    if (!open.has(socket)) socket.once('close', () => open.delete(socket));
    const requests = open.get(socket) ?? new Set();
    open.set(socket, requests.add(request));
    reply.raw.once('close', () => requests.delete(request));
    next();
  });
  return () => {
    for (const [socket, requests] of open)
      for (const request of requests)
        if (forbiddenSite(request, options()) || !isAuthorised(request, options())) socket.destroy();
  };
}

function allowPreflight(request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const headers = request.headers['access-control-request-headers'] ?? '';
  return reply
    .code(204)
    .headers({ 'access-control-allow-methods': 'GET, POST', 'access-control-allow-headers': headers })
    .send();
}
