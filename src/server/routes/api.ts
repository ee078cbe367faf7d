/** What the web page reads and does. */
import { ZodError } from 'zod';
import { explain } from '../../inspect/explain.js';
import { muteRequests } from '../../gateway/mute-requests.js';
import { eventPage } from '../api/events.js';
import { curves, download } from '../api/history.js';
import { LiveFeed } from '../api/live.js';
import { readBody } from '../body.js';
import { sessionCookie } from '../guards.js';
import { parametersOf, HttpError } from '../request.js';
import type { RouteGroup } from '../route.js';

const LONGEST_BODY = 16_384;

export const apiRoutes: RouteGroup = (app, context) => {
  const { gateway, options } = context;
  const live = new LiveFeed(context);
  app.addHook('preClose', (done) => done(void live.close()));
  const endless = { exposeHeadRoute: false };

  app.get('/api/v1/status', () => context.status());
  app.get('/api/v1/live', endless, (_request, reply) => live.serve(reply));
  app.get('/api/v1/events', (_request, reply) => eventPage(reply, gateway));
  app.get('/api/v1/history', (_request, reply) => curves(reply, gateway));
  app.get('/api/v1/history.csv', endless, (_request, reply) => download(reply, gateway));
  app.get('/api/v1/explain', (request) =>
    explain(context.view(), parametersOf(request).get('subject') ?? ''),
  );

  for (const [name, run] of Object.entries(muteRequests(gateway)))
    app.post(`/api/v1/${name}`, async ({ raw }) => {
      const body = await readBody(raw, LONGEST_BODY);
      if (!body) throw new HttpError(413, `the body is longer than ${LONGEST_BODY} bytes`);
      try {
        return await run(JSON.parse(body.toString()));
      } catch (error) {
        if (!(error instanceof SyntaxError || error instanceof ZodError)) throw error;
        throw new HttpError(
          400,
          'the body must be JSON such as {"rule":"NAME","device":"NAME","duration":60000}',
        );
      }
    });

  // A page cannot put the token on an EventSource or a link, so it gets a cookie that opens all that the token does.
  app.post('/api/v1/session', { config: { token: 'always' } }, (_request, reply) => {
    const { token } = options();
    if (token !== undefined)
      void reply.header(
        'set-cookie',
        `${sessionCookie(token)}; Path=/; Max-Age=31536000; HttpOnly; SameSite=Strict`,
      );
    return reply.code(204).send();
  });
};
