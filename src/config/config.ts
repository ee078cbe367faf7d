import type { z } from 'zod';
import type { configSchema, sourceOptions } from './schema.js';

export type SourceOptions = z.output<typeof sourceOptions>;

/** A valid configuration, with its defaults. Durations are in milliseconds, sizes in bytes, and paths absolute. */
export interface Config extends Readonly<z.output<typeof configSchema>> {
  /** As the user named it. */
  readonly file: string;
  readonly timezone: string;
  readonly state: string;
  /** Whose devices rules see: `gateway`, or on a worker `MANY_GATEWAYS`. */
  readonly scope: string;
}

export type Settings = Pick<
  Config,
  'file' | 'gateway' | 'scope' | 'timezone' | 'state' | 'reasoning' | 'limits'
>;
