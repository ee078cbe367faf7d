/** What the web page reads and does. */
import { explain } from '../../inspect/explain.js';
import { muteRequests } from '../../gateway/mute-requests.js';
import { readBody } from '../body.js';
import { sessionCookie } from '../guards.js';
import { parametersOf, HttpError } from '../request.js';
import { onFirstUse, type RouteGroup } from '../route.js';

const LONGEST_BODY = 16_384;

export const apiRoutes: RouteGroup = (app, context) => {
  const { gateway, options } = context;
  const live = onFirstUse(app, async () => new (await import('../api/live.js')).LiveFeed(context));
  const endless = { exposeHeadRoute: false };

  app.get('/api/v1/status', () => context.status());
  app.get('/api/v1/live', endless, async (_request, reply) => (await live()).serve(reply));
  app.get('/api/v1/events', async (_request, reply) =>
    (await import('../api/events.js')).eventPage(reply, gateway),
  );
  app.get('/api/v1/history', async (_request, reply) =>
    (await import('../api/history.js')).curves(reply, gateway),
  );
  app.get('/api/v1/history.csv', endless, async (_request, reply) =>
    (await import('../api/history.js')).download(reply, gateway),
  );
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
        if (!['SyntaxError', 'ZodError'].includes((error as Error).name)) throw error;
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
