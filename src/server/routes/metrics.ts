import { needs } from '../rights.js';
import type { RouteGroup } from '../route.js';

export const metricsRoutes: RouteGroup = (app, context) => {
  app.get('/metrics', needs('view'), async (_request, reply) => {
    const { metrics } = await import('../metrics.js');
    const registry = metrics(context.status(), context.responses);
    return reply.type(registry.contentType).send(await registry.metrics());
  });
};
