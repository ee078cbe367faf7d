import type { Config } from '../config/config.js';
import { loadFiles, type Loaded } from '../config/load.js';
import type { ReadOptions } from '../config/read.js';
import type { EngineOptions } from '../engine/contract.js';
import { engineLimits, type EngineLimits } from '../engine/limits.js';
import { Problem } from '../model/problem.js';
import type { BrokerLimits } from '../transport/embedded-broker.js';
import type { DeliverySettings } from './delivery/delivery.js';
import { planIntake, type IntakePlan } from './intake/plan.js';

/** All that the user's files say, checked and compiled: what a gateway starts with, and what a reload replaces. */
export interface Setup extends Loaded {
  readonly intake: IntakePlan;
}

/** Opens nothing but the files. Throws a `Problem` for any fault in them. */
export async function loadSetup(file: string | undefined, options?: ReadOptions): Promise<Setup> {
  const loaded = await loadFiles(file, options);
  try {
    return { ...loaded, intake: await planIntake(loaded.config) };
  } catch (error) {
    // Such as a circle of computed properties, which may run through both `sources` and `devices`.
    throw error instanceof Problem && !error.at ? new Problem(error.reason, loaded.at(['sources'])) : error;
  }
}

export function engineOptions({ gateway, timezone, limits }: Config, seed: string): EngineOptions {
  return { gateway, timezone, seed, limits };
}

/** Whether the change is to what an engine takes only when it is made. */
export function needsNewEngine(before: Config, after: Config): boolean {
  const keys = Object.keys(engineLimits) as (keyof EngineLimits)[];
  return before.timezone !== after.timezone || keys.some((key) => before.limits[key] !== after.limits[key]);
}

export function deliverySettings({ sinks, limits, devices }: Config): DeliverySettings {
  return { sinks, limits, tags: (name) => (Object.hasOwn(devices, name) ? devices[name]!.tags : undefined) };
}

export function brokerLimits({ limits }: Config): BrokerLimits {
  return { payload: limits.message, clients: limits.broker_clients, retained: limits.broker_retained };
}
