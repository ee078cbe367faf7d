/** Keeps other sites' pages from using the server through the user's browser. */
import type { FastifyReply, FastifyRequest } from 'fastify';
import { hasToken, type ServerOptions } from '../config/server-options.js';
import { isLoopback } from '../transport/addresses.js';
import { METHODS, Refused } from './request.js';

/** An image or a script that another site's page asks for has no `Origin`, but browsers mark it so. */
const isEmbedded = ({ headers }: FastifyRequest) =>
  headers['sec-fetch-mode'] === 'no-cors' && /^(?:cross|same)-site$/.test(String(headers['sec-fetch-site']));

const isOwnOrigin = (origin: string, host: string) =>
  URL.canParse(origin) && new URL(origin).host === host.toLowerCase();

export const isForeign = ({ headers: { origin, host = '' } }: FastifyRequest) =>
  origin !== undefined && !isOwnOrigin(origin, host);

/**
 * Any page that the user visits can send requests to a loopback port, and by pointing its own name at 127.0.0.1 can
 * read the answers too. `Origin` gives the first away and `Host` the second. Returns the refusal of such a request.
 */
export function forbiddenSite(request: FastifyRequest, options: ServerOptions): Refused | undefined {
  const { origin, host = '' } = request.headers;
  const hostname = host.replace(/:\d*$/, '').replace(/^\[(.*)\]$/, '$1');
  if (host !== '' && !isLoopback(hostname.toLowerCase()) && !hasToken(options))
    return new Refused(403, 'other host', 'without `server.token`, only requests for localhost are served');
  if (isForeign(request) && !options.origins.includes(origin!))
    return new Refused(403, 'other site', 'this origin is not listed in `server.origins`');
  if (origin === undefined && isEmbedded(request))
    return new Refused(403, 'other site', "another site's page may not embed this");
  return undefined;
}

export function allowPreflight(request: FastifyRequest, reply: FastifyReply): FastifyReply {
  return reply
    .code(204)
    .headers({
      'access-control-allow-methods': METHODS.join(', '),
      'access-control-allow-headers': request.headers['access-control-request-headers'] ?? '',
    })
    .send();
}
