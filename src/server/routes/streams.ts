import type { FastifyReply, FastifyRequest } from 'fastify';
import { HttpError } from '../request.js';
import { onFirstUse, type RouteGroup } from '../route.js';

type Request = FastifyRequest<{ Params: { name?: string } }>;

/** Lets any origin read the answer. The guards have already refused the pages that may not, or named one that may. */
const forAnyOrigin = (reply: FastifyReply) =>
  reply.hasHeader('access-control-allow-origin') ? reply : reply.header('access-control-allow-origin', '*');

export const streamRoutes: RouteGroup = (app, context) => {
  const { gateway } = context;
  const streams = onFirstUse(app, async () => {
    const [{ Channels }, subscribing] = await Promise.all([
      import('../streams/channels.js'),
      import('../streams/subscribe.js'),
    ]);
    const channels = new Channels(context);
    return { ...subscribing, channels, close: () => channels.close() };
  });
  // A source's events are kept from the start, for the first subscriber that asks for past ones.
  const stopKeeping = gateway.listen({ sourceEvents() {} });
  app.addHook('onClose', (_app, done) => done(void stopKeeping()));

  const endless = { exposeHeadRoute: false };
  for (const stream of ['/events', '/streams/:name']) {
    for (const way of ['stream', 'compressed', 'priority', 'sse'] as const)
      app.get(`${stream}/${way}`, endless, async ({ params }: Request, reply) => {
        const { channels, subscribe } = await streams();
        await subscribe(way, channels.channel(params.name), forAnyOrigin(reply), context);
      });
    app.get(`${stream}/long-polling`, endless, async ({ params }: Request, reply) => {
      const { channels, longPoll } = await streams();
      return longPoll(channels.channel(params.name), forAnyOrigin(reply), context);
    });
    // Ztreamy has its viewer at this path, so it leads to the web page.
    const page = stream === '/events' ? '../' : '../../';
    app.get(`${stream}/dashboard.html`, (_request, reply) => reply.redirect(page));
  }

  const sourceOf = ({ params: { name = '' } }: Request) => {
    const { sources } = gateway.setup.config;
    if (Object.hasOwn(sources, name) && sources[name]!.http) return name;
    throw new HttpError(404, `no source with \`http: true\` is named "${name}"`);
  };
  const publishing =
    (how: 'publish' | 'publishContinuously') => async (request: Request, reply: FastifyReply) =>
      (await import('../streams/publish.js'))[how](sourceOf(request), forAnyOrigin(reply), gateway);
  app.post('/streams/:name/publish', publishing('publish'));
  app.post(
    '/streams/:name/publish-cont',
    { config: { endlessBody: true } },
    publishing('publishContinuously'),
  );
  app.options('/streams/:name/publish', (request: Request, reply) => {
    sourceOf(request);
    const allowed = {
      'access-control-allow-methods': 'POST',
      'access-control-allow-headers': 'Content-type',
    };
    return forAnyOrigin(reply).headers(allowed).send();
  });
};
