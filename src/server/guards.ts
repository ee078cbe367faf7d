import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { isLoopback } from '../transport/addresses.js';
import type { ServerOptions } from './options.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The route needs no token. */
    open?: boolean;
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
  const proof = createHmac('sha256', token).update('session').digest('hex');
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

/** By whole segments, of the path as the router understood it, so that no spelling of a URL gets further. */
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

/**
 * Any page that the user visits can send requests to a loopback port, and by pointing its own name at 127.0.0.1 can
 * read the answers too. `Origin` gives the first away and `Host` the second. All is decided before a body is read.
 */
export function guard(app: FastifyInstance, options: () => ServerOptions): void {
  app.addHook('onRequest', (request, reply, next) => {
    const { token, origins, public: prefixes } = options();
    const { origin, host = '' } = request.headers;
    void reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    const hostname = host.replace(/:\d*$/, '').replace(/^\[(.*)\]$/, '$1');
    if (token === undefined && host !== '' && !isLoopback(hostname.toLowerCase()))
      return void refuse(reply, 403, 'without `server.token`, only requests for localhost are served');

    if (origin !== undefined && !isOwnOrigin(origin, host)) {
      if (!origins.includes(origin))
        return void refuse(reply, 403, 'this origin is not listed in `server.origins`');
      void reply.headers({ 'access-control-allow-origin': origin, vary: 'Origin' });
      if (request.method === 'OPTIONS') return void allowPreflight(request, reply);
    }
    if (origin === undefined && isEmbedded(request))
      return void refuse(reply, 403, "another site's page may not embed this");

    const open = token === undefined || request.routeOptions.config.open === true;
    if (open || hasToken(request, token) || isPublic(request, prefixes)) return next();
    void refuse(
      reply.header('www-authenticate', 'Bearer'),
      401,
      'send `server.token` as "Authorization: Bearer TOKEN"',
    );
  });
}

function allowPreflight(request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const headers = request.headers['access-control-request-headers'] ?? '';
  return reply
    .code(204)
    .headers({ 'access-control-allow-methods': 'GET, POST', 'access-control-allow-headers': headers })
    .send();
}
