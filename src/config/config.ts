import type { z } from 'zod';
import type { configSchema, sourceOptions } from './schema.js';

export type SourceOptions = z.output<typeof sourceOptions>;

/** A valid configuration, with its defaults. Durations are in milliseconds, sizes in bytes, and paths absolute. */
export interface Config extends Readonly<z.output<typeof configSchema>> {
  /** The configuration file, as the user named it. */
  readonly file: string;
  readonly timezone: string;
  readonly state: string;
  /** The gateway in the IRIs of the devices that rules see: `gateway`, or on a worker `MANY_GATEWAYS`. */
  readonly scope: string;
}

/** The keys that are needed by commands that only look at a gateway. */
export type BasicConfig = Pick<
  Config,
  'file' | 'gateway' | 'scope' | 'timezone' | 'state' | 'reasoning' | 'grace' | 'limits'
>;
