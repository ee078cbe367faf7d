import type { FastifyInstance } from 'fastify';
import type { Gateway } from '../gateway/gateway.js';
import type { Status } from '../gateway/status.js';
import type { ServerOptions } from './options.js';

/** What routes may use. The configuration, `gateway.setup.config`, can change between any two requests. */
export interface ServerContext {
  readonly gateway: Gateway;
  readonly options: () => ServerOptions;
  readonly status: () => Status;
}

/** Adds some routes: one file in `routes/`, and one row in the table of `server.ts`. The guards cover them. */
export type Routes = (app: FastifyInstance, context: ServerContext) => void;
