import type { FastifyInstance } from 'fastify';
import type { Gateway } from '../gateway/gateway.js';
import type { Status } from '../inspect/status.js';
import type { View } from '../inspect/view.js';
import type { OpenResponses } from './open-responses.js';
import type { ServerOptions } from '../config/server-options.js';

/** What routes may use. The configuration, `gateway.setup.config`, can change between any two requests. */
export interface ServerContext {
  readonly gateway: Gateway;
  readonly options: () => ServerOptions;
  readonly status: () => Status;
  readonly view: () => View;
}

export interface RouteContext extends ServerContext {
  readonly responses: OpenResponses;
}

/** Adds some routes: one file in `routes/`, and one row in the table of `server.ts`. The guards cover them. */
export type RouteGroup = (app: FastifyInstance, context: RouteContext) => void;

/** A part that is loaded by the first request for it, since most gateways get none, and closed with the server. */
export function onFirstUse<Part extends { close(): unknown }>(
  app: FastifyInstance,
  load: () => Promise<Part>,
): () => Promise<Part> {
  let part: Promise<Part> | undefined;
  app.addHook('preClose', async () => void (await (await part)?.close()));
  return () => (part ??= load());
}
