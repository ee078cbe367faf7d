/** Decides who is served, before any body is read. */
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { hasToken, type ServerOptions } from '../config/server-options.js';
import type { Connections } from './connections.js';
import { acceptedCredentials, credentialsOf } from './credentials.js';
import { addressOf, Guesses } from './guesses.js';
import { Refused } from './request.js';
import { anonymous, lackOf, type Caller, type TokenHolder } from './rights.js';
import { allowPreflight, forbiddenSite, isForeign } from './sites.js';

const HOW = 'as "Authorization: Bearer TOKEN", or as the password of a Basic login';
const FAILED_LOGINS = {
  'no token': { status: 401, text: `send a token ${HOW}`, retryAfter: undefined },
  'wrong token': { status: 401, text: `the token is not known; send it ${HOW}`, retryAfter: undefined },
  'too many guesses': { status: 429, text: 'too many wrong tokens came from this address', retryAfter: 60 },
};

/**
 * Compares whole segments of the path as the router parsed it, so that no other spelling of a URL gets past. A route
 * that can silence or change an alert must be named in full, or whoever may read `/alerts` could also mute them.
 */
function isPublic(request: FastifyRequest, prefixes: readonly string[]): boolean {
  const { neverPublic, right } = request.routeOptions.config;
  if (neverPublic) return false;
  const values = request.params as Record<string, string | undefined>;
  const segments = (request.routeOptions.url ?? '')
    .split('/')
    .map((segment) =>
      segment.startsWith(':') ? values[segment.slice(1)] : (values[segment === '*' ? '*' : ''] ?? segment),
    );
  const fewest = right === 'operate' || right === 'admin' ? segments.length : 0;
  return prefixes
    .map((prefix) => prefix.replace(/\/$/, '').split('/'))
    .some((given) => given.length >= fewest && given.every((segment, index) => segment === segments[index]));
}

/** As whom a request is served, given the token that it has proved to hold. It is `undefined` if it must have one. */
function callerOf(request: FastifyRequest, holder: TokenHolder | undefined, options: ServerOptions) {
  if (hasToken(options) && !isPublic(request, options.public)) return holder;
  const anyone = anonymous(options);
  return holder ? { ...holder, rights: [...new Set([...holder.rights, ...anyone.rights])] } : anyone;
}

/** A path that is no route needs no right, so any caller is told that it does not exist. */
function lackFor({ routeOptions: { config } }: FastifyRequest, caller: Caller): Refused | undefined {
  return config.right === undefined || config.right === 'nothing' ? undefined : lackOf(caller, config.right);
}

/**
 * Call the returned function when the options have changed: it closes each request that is still open, such as a
 * subscription, and that would now be refused.
 */
export function guard(app: FastifyInstance, connections: Connections, options: () => ServerOptions) {
  const guesses = new Guesses();

  /** The holder of the request's token, or why there is none. */
  function identify(request: FastifyRequest): TokenHolder | keyof typeof FAILED_LOGINS {
    const accepted = acceptedCredentials(options());
    const offered = accepted.size > 0 ? credentialsOf(request.headers) : [];
    if (offered.length === 0) return 'no token';
    const address = addressOf(request);
    const allowed = guesses.allowed(address, offered);
    const right = allowed.find((credential) => accepted.has(credential));
    if (right !== undefined) {
      guesses.right(address, right);
      // Or a client with one token could guess at another beside it, at no cost.
      const passedOver = allowed.slice(0, allowed.indexOf(right));
      if (passedOver.length > 0) guesses.wrong(address, passedOver);
      return accepted.get(right)!;
    }
    guesses.wrong(address, offered);
    return allowed.length < offered.length ? 'too many guesses' : 'wrong token';
  }

  app.decorateRequest('caller');
  app.addHook('onRoute', ({ method, url, config }) => {
    if (!config?.right) throw new Error(`the route ${String(method)} ${url} must say what it \`needs\``);
  });
  app.addHook('onRequest', (request, reply, next) => {
    void reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    const forbidden = !request.routeOptions.config.anySite && forbiddenSite(request, options());
    if (forbidden) return next(forbidden);
    if (isForeign(request)) {
      void reply.headers({ 'access-control-allow-origin': request.headers.origin, vary: 'Origin' });
      if (request.method === 'OPTIONS') return void allowPreflight(request, reply);
    }
    const { right } = request.routeOptions.config;
    if (right === 'nothing') return next();

    const login = identify(request);
    const caller = callerOf(request, typeof login === 'string' ? undefined : login, options());
    if (caller) {
      request.caller = caller;
      return next(lackFor(request, caller) ?? connections.admit(reply));
    }
    const failure = login as keyof typeof FAILED_LOGINS;
    const { status, text, retryAfter } = FAILED_LOGINS[failure];
    const refusal = new Refused(status, failure, text, retryAfter);
    // Some devices send Basic only when asked for it. On the page's routes, asking would make the browser prompt.
    void reply.header('www-authenticate', right === 'post' ? ['Basic realm="retegate"', 'Bearer'] : 'Bearer');
    if (failure === 'no token') return next(refusal);
    setTimeout(() => next(refusal), guesses.delay(addressOf(request))).unref();
  });

  return function closeUnauthorised(): void {
    const holders = new Map([...acceptedCredentials(options()).values()].map((one) => [one.token, one]));
    for (const request of connections.requests()) {
      const caller = callerOf(request, holders.get(request.caller.token ?? ''), options());
      if (caller && !lackFor(request, caller) && !forbiddenSite(request, options())) request.caller = caller;
      else request.socket.destroy();
    }
  };
}
