/** The way into this folder. It is loaded only for a configuration with a `fleet` key. */
import type { Gateway } from '../gateway/gateway.js';
import type { Log } from '../host/log.js';
import type { Setup } from '../gateway/setup.js';
import type { StateReader } from '../model/state.js';
import { checkPartitioning } from './check/check.js';
import { devicesByPattern } from '../config/device-patterns.js';
import { Partitions } from './partitions.js';
import { stateOwner } from '../query/fleet-state.js';
import { Worker } from './worker.js';

export interface WorkerSetup {
  /** Whose state it is, in place of the gateway's name. */
  readonly owner: string;
  restore(stored: StateReader): Partitions;
  join(gateway: Gateway, partitions: Partitions, log: Log): Worker;
}

/** Throws a `Problem` for a rule that a worker cannot run. */
export function asWorker(loaded: Setup): Setup {
  const fleet = loaded.config.fleet!;
  const { devices } = loaded.program;
  const setup: Setup = {
    ...loaded,
    program: { ...loaded.program, ...devicesByPattern(devices) },
    warnings: [...loaded.warnings, ...checkPartitioning(loaded, fleet)],
    worker: {
      owner: stateOwner(fleet),
      restore: (stored) => new Partitions(setup, stored),
      join: (gateway, partitions, log) => new Worker(gateway, partitions, log),
    },
  };
  return setup;
}
