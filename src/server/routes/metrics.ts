import type { Routes } from '../route.js';

export const metricsRoutes: Routes = (app, context) => {
  app.get('/metrics', async (_request, reply) => {
    const { metrics } = await import('../metrics.js');
    const registry = metrics(context.status(), context.responses);
    return reply.type(registry.contentType).send(await registry.metrics());
  });
};
