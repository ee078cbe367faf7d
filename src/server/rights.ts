/** What each route needs, and what each caller has. `guards.ts` brings the two together. */
import type { FastifyRequest } from 'fastify';
import type { Right, ServerOptions } from '../config/server-options.js';
import { Refused } from './request.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Set with `needs`. The server does not start if a route lacks it. */
    right?: Right | 'nothing';
    /** The route needs a token even if `server.public` covers it. */
    neverPublic?: boolean;
    /** The route's URL is its own credential, so it is served whichever site or host name a request comes by. */
    anySite?: boolean;
  }
  interface FastifyRequest {
    /** Set before the handler of any route that needs a right. */
    caller: Caller;
  }
}

export interface Caller {
  /** The name to log with what the caller does: its token's name, or `anonymous`. */
  readonly by: string;
  readonly rights: readonly Right[];
  /** The token that it gave, if it needed one. */
  readonly token?: string;
}

export type TokenHolder = Required<Caller>;

/** Only `admin` includes `post`, so that whoever watches the readings cannot also make them up. */
const INCLUDED: Record<Right, readonly Right[]> = {
  post: ['post'],
  view: ['view'],
  operate: ['view', 'operate'],
  admin: ['post', 'view', 'operate', 'admin'],
};

/** The options of a route that needs this right, as in `app.get('/metrics', needs('view'), handler)`. */
export const needs = (
  right: Right | 'nothing',
  config: { neverPublic?: true; endlessBody?: true; anySite?: true } = {},
) => ({
  config: { right, ...config },
});

/** The options of a GET route whose answer may never end, and which therefore takes no HEAD. */
export const ENDLESS_VIEW = { ...needs('view'), exposeHeadRoute: false };

/** The rights of `server.token`, and of anyone where no token is needed. */
const generalRights = ({ update }: ServerOptions): readonly Right[] =>
  update ? INCLUDED.admin : ['post', ...INCLUDED.operate];

export const anonymous = (options: ServerOptions): Caller => ({
  by: 'anonymous',
  rights: generalRights(options),
});

export function tokenHolders(options: ServerOptions): TokenHolder[] {
  const { token, tokens } = options;
  return [
    ...(token === undefined ? [] : [{ by: 'token', token, rights: generalRights(options) }]),
    ...Object.entries(tokens).map(([by, { token, may }]) => ({ by, token, rights: INCLUDED[may] })),
  ];
}

/** The 403 for a caller that lacks the right, or `undefined` if it has it. */
export function lackOf({ by, rights }: Caller, right: Right): Refused | undefined {
  if (rights.includes(right)) return undefined;
  const remedy = `this needs a token with \`may: ${right}\``;
  return new Refused(403, 'no right', `"${by}" may only ${rights.join(', ')}; ${remedy}`);
}

/** For a request that turns out to need more than its route declares. Throws a 403 unless the caller has the right. */
export function demand({ caller }: FastifyRequest, right: Right): void {
  const refusal = lackOf(caller, right);
  if (refusal) throw refusal;
}
