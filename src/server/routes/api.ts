/** What the web page reads and does. */
import { ZodError } from 'zod';
import { explain } from '../../inspect/explain.js';
import { muteRequests } from '../../requests/mute.js';
import { eventPage } from '../api/events.js';
import { curves, download } from '../api/history.js';
import { LiveFeed } from '../api/live.js';
import { readBody } from '../body.js';
import { parametersOf, HttpError } from '../request.js';
import { ENDLESS_VIEW, needs } from '../rights.js';
import type { RouteGroup } from '../route.js';

const LONGEST_BODY = 16_384;

export const apiRoutes: RouteGroup = (app, context) => {
  const { gateway } = context;
  const live = new LiveFeed(context);
  app.addHook('preClose', (done) => done(void live.close()));

  app.get('/api/v1/status', needs('view'), () => context.status());
  app.get('/api/v1/live', ENDLESS_VIEW, (_request, reply) => live.serve(reply));
  app.get('/api/v1/events', needs('view'), (_request, reply) => eventPage(reply, gateway));
  app.get('/api/v1/history', needs('view'), (_request, reply) => curves(reply, gateway));
  app.get('/api/v1/history.csv', ENDLESS_VIEW, (_request, reply) => download(reply, gateway));
  app.get('/api/v1/explain', needs('view'), (request) =>
    explain(context.view(), parametersOf(request).get('subject') ?? ''),
  );

  for (const [name, run] of Object.entries(muteRequests(gateway)))
    app.post(`/api/v1/${name}`, needs('operate'), async (request) => {
      const body = await readBody(request, LONGEST_BODY);
      if (!body) throw new HttpError(413, `the body is longer than ${LONGEST_BODY} bytes`);
      try {
        return await run({ ...(JSON.parse(body.toString()) as object), by: request.caller.by });
      } catch (error) {
        if (!(error instanceof SyntaxError || error instanceof ZodError)) throw error;
        throw new HttpError(
          400,
          'the body must be JSON such as {"rule":"NAME","device":"NAME","duration":60000}',
        );
      }
    });
};
