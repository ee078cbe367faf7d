/** The three ways in which a request carries a token: as a Bearer token, as a Basic password, or by the page's cookie. */
import { createHmac, hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { ServerOptions } from '../config/server-options.js';
import { tokenHolders, type TokenHolder } from './rights.js';

/** Each cookie is a guess at a token, so only the newest few are read. Browsers send those last. */
const MOST_COOKIES = 8;

/**
 * `NAME=VALUE`, which stands for the token until that changes. Browsers send a host's cookies to all its ports, so
 * it does not hold the token itself, and two gateways on one host get different names.
 */
export function sessionCookie(token: string): string {
  const proof = createHmac('sha256', token).update('session 2').digest('hex');
  return `retegate-${proof.slice(0, 8)}=${proof.slice(8)}`;
}

/** Credentials are compared by their digests, so the time that a comparison takes says nothing of a token. */
const digest = (kind: 'token' | 'cookie', text: string) => hash('sha256', `${kind} ${text}`, 'base64');

/** The digests of what a request offers as proof. The header wins over cookies, and a newer cookie over an older. */
export function credentialsOf({ authorization = '', cookie = '' }: IncomingHttpHeaders): string[] {
  const cookies = (cookie.match(/\bretegate-[^;\s]*/g) ?? []).slice(-MOST_COOKIES).reverse();
  const ofCookies = cookies.map((one) => digest('cookie', one));
  const [, scheme, value = ''] = /^(Bearer|Basic) +(\S+)$/i.exec(authorization) ?? [];
  if (scheme === undefined) return ofCookies;
  if (scheme.toLowerCase() === 'bearer') return [digest('token', value)];
  // A browser may send a proxy's own Basic login beside the cookie.
  const login = Buffer.from(value, 'base64').toString();
  return [digest('token', login.slice(login.indexOf(':') + 1)), ...ofCookies];
}

const indexes = new WeakMap<ServerOptions, ReadonlyMap<string, TokenHolder>>();

/** Each credential that the options accept, by its digest. It is empty if the server has no token. */
export function acceptedCredentials(options: ServerOptions): ReadonlyMap<string, TokenHolder> {
  let index = indexes.get(options);
  if (!index) {
    const entries = tokenHolders(options).flatMap((holder) => [
      [digest('token', holder.token), holder] as const,
      [digest('cookie', sessionCookie(holder.token)), holder] as const,
    ]);
    indexes.set(options, (index = new Map(entries)));
  }
  return index;
}
