import type { AddressInfo } from 'node:net';
import { fastify, type FastifyError } from 'fastify';
import type { Log } from '../gateway/log.js';
import { guard, refuse } from './guards.js';
import type { Routes, ServerContext } from './route.js';
import { healthRoutes } from './routes/health.js';
import { sourceRoutes } from './routes/sources.js';

const ROUTES: readonly Routes[] = [healthRoutes, sourceRoutes];

/** How long requests that are under way may take to finish when the server closes. */
const CLOSING_GRACE = 1000;

export interface Server {
  readonly url: string;
  close(): Promise<void>;
}

/** No route declares a schema, so fastify's compilers, a tenth of the daemon's memory, need not be loaded. */
const noCompiler = () => () => {
  throw new Error('routes check their own input');
};

export async function startServer(context: ServerContext, log: Log): Promise<Server> {
  const app = fastify({
    requestTimeout: 60_000,
    routerOptions: { maxParamLength: 4096 },
    schemaController: { compilersFactory: { buildValidator: noCompiler, buildSerializer: noCompiler } },
  });
  // Devices say anything or nothing of their content, so each route reads its own body: see `readBody`.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _body, done) => done(null));
  app.setNotFoundHandler(({ method }, reply) => refuse(reply, 404, `there is no such route for ${method}`));
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const status = error.statusCode ?? (request.raw.errored ? 400 : 500);
    if (status >= 500) log.error({ err: error, route: request.routeOptions.url }, 'a request failed');
    return refuse(reply, status, status >= 500 ? "the request failed; see the gateway's log" : error.message);
  });
  guard(app, context.options);
  for (const routes of ROUTES) routes(app, context);

  const { host, port } = context.options().listen;
  const hostText = host.includes(':') ? `[${host}]` : host;
  try {
    await app.listen({ host, port });
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === 'EADDRINUSE' ? 'another program has that port' : message;
    const remedy = 'choose another with `server.listen`, or open none with `server: false`';
    throw new Error(`cannot listen on ${hostText}:${port}: ${why}; ${remedy}`, { cause });
  }
  return {
    url: `http://${hostText}:${(app.server.address() as AddressInfo).port}`,
    async close() {
      const impatience = setTimeout(() => app.server.closeAllConnections(), CLOSING_GRACE);
      await app.close();
      clearTimeout(impatience);
    },
  };
}
