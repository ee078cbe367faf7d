import type { FastifyReply, FastifyRequest } from 'fastify';
import { ENDLESS_VIEW, needs } from '../rights.js';
import type { RouteGroup } from '../route.js';
import { Channels } from '../streams/channels.js';
import { publish, publishContinuously } from '../streams/publish.js';
import { longPoll, subscribe } from '../streams/subscribe.js';
import { postedSource } from './sources.js';

type Request = FastifyRequest<{ Params: { name?: string } }>;

/** Lets any origin read the answer. The guards have already refused the pages that may not, or named one that may. */
const forAnyOrigin = (reply: FastifyReply) =>
  reply.hasHeader('access-control-allow-origin') ? reply : reply.header('access-control-allow-origin', '*');

export const streamRoutes: RouteGroup = (app, context) => {
  const { gateway } = context;
  // It listens from the start, so that a source's events are kept for the first subscriber that asks for past ones.
  const channels = new Channels(context);
  app.addHook('preClose', (done) => done(void channels.close()));

  for (const stream of ['/events', '/streams/:name']) {
    for (const way of ['stream', 'compressed', 'priority', 'sse'] as const)
      app.get(`${stream}/${way}`, ENDLESS_VIEW, ({ params }: Request, reply) =>
        subscribe(way, channels.channel(params.name), forAnyOrigin(reply), context),
      );
    app.get(`${stream}/long-polling`, ENDLESS_VIEW, ({ params }: Request, reply) =>
      longPoll(channels.channel(params.name), forAnyOrigin(reply), context),
    );
    // Ztreamy has its viewer at this path, so it leads to the web page.
    const page = stream === '/events' ? '../' : '../../';
    app.get(`${stream}/dashboard.html`, needs('view'), (_request, reply) => reply.redirect(page));
  }

  const sourceOf = ({ params: { name = '' } }: Request) => postedSource(name, gateway);
  const publishing = (take: typeof publish) => (request: Request, reply: FastifyReply) =>
    take(sourceOf(request), forAnyOrigin(reply), gateway);
  app.post('/streams/:name/publish', needs('post'), publishing(publish));
  app.post(
    '/streams/:name/publish-cont',
    needs('post', { endlessBody: true }),
    publishing(publishContinuously),
  );
  app.options('/streams/:name/publish', needs('post'), (request: Request, reply) => {
    sourceOf(request);
    const allowed = {
      'access-control-allow-methods': 'POST',
      'access-control-allow-headers': 'Content-type',
    };
    return forAnyOrigin(reply).headers(allowed).send();
  });
};
