import { sessionCookie } from '../credentials.js';
import { needs, tokenHolders } from '../rights.js';
import type { RouteGroup } from '../route.js';

const YEAR = 31_536_000;

/** A page cannot put a token on an EventSource or a link, so it gets a cookie that opens just what its token does. */
export const sessionRoutes: RouteGroup = (app, { options }) => {
  app.post('/api/v1/session', needs('view', { neverPublic: true }), ({ caller, headers }, reply) => {
    const secure = headers['x-forwarded-proto'] === 'https' ? '; Secure' : '';
    const set = (cookie: string, age: number) =>
      void reply.header(
        'set-cookie',
        `${cookie}; Path=/; Max-Age=${age}${secure}; HttpOnly; SameSite=Strict`,
      );
    for (const { token } of tokenHolders(options())) {
      const cookie = sessionCookie(token);
      if (token === caller.token) set(cookie, YEAR);
      // Whoever used this browser before is logged out.
      else if (headers.cookie?.includes(cookie)) set(cookie.replace(/=.*/, '='), 0);
    }
    return reply.code(204).send();
  });
};
