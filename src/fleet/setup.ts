import { devicesByPattern } from '../config/device-patterns.js';
import type { FleetOptions } from '../config/fleet-options.js';
import type { Setup } from '../gateway/setup.js';
import { checkPartitioning } from './check/check.js';

/** The setup as a worker takes it. Throws a `Problem` for a rule that a worker cannot run. */
export function workerSetup(setup: Setup, fleet: FleetOptions): Setup {
  return {
    ...setup,
    program: { ...setup.program, ...devicesByPattern(setup.program.devices) },
    warnings: [...setup.warnings, ...checkPartitioning(setup, fleet)],
  };
}
