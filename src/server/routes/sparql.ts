import type { FastifyReply, FastifyRequest } from 'fastify';
import { onFirstUse, type Routes } from '../route.js';

export const sparqlRoutes: Routes = (app, context) => {
  const endpoint = onFirstUse(app, async () => new (await import('../sparql/endpoint.js')).Endpoint(context));
  const handler = async (_request: FastifyRequest, reply: FastifyReply) => (await endpoint()).serve(reply);
  app.route({ method: ['GET', 'POST'], url: '/sparql', handler });
};
