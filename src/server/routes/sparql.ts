import type { FastifyReply, FastifyRequest } from 'fastify';
import { onFirstUse, type RouteGroup } from '../route.js';

export const sparqlRoutes: RouteGroup = (app, context) => {
  const endpoint = onFirstUse(app, async () => new (await import('../sparql/endpoint.js')).Endpoint(context));
  const handler = async (_request: FastifyRequest, reply: FastifyReply) => (await endpoint()).serve(reply);
  app.route({ method: ['GET', 'POST'], url: '/sparql', handler });
};
