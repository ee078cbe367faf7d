import { needs } from '../rights.js';
import type { RouteGroup } from '../route.js';

export const healthRoutes: RouteGroup = (app, { gateway }) => {
  app.get('/health', needs('nothing'), (_request, reply) => {
    const { durable } = gateway.store;
    return reply.code(durable ? 200 : 503).send({ status: durable ? 'ok' : 'commits fail', durable });
  });
};
