import { compileComputation } from '../alerts/compute.js';
import type { Config } from '../config/config.js';
import { loadFiles } from '../config/load.js';
import type { LoadedFiles } from '../config/loaded.js';
import type { ReadOptions } from '../config/read.js';
import type { EngineOptions } from '../engine/contract.js';
import { engineLimits, type EngineLimits } from '../engine/limits.js';
import { tagsByPattern } from '../config/device-patterns.js';
import type { WorkerSetup } from '../fleet/setup.js';
import { Problem } from '../model/problem.js';
import { normaliseName } from '../model/reading.js';
import type { BrokerLimits } from '../transport/embedded-broker.js';
import type { DeliverySettings } from '../delivery/delivery.js';
import { Circle } from '../intake/computed.js';
import { planIntake, type IntakePlan } from '../intake/plan.js';

/** All that the user's files say, checked and compiled: what a gateway starts with, and what a reload replaces. */
export interface Setup extends LoadedFiles {
  readonly intake: IntakePlan;
  /** With a `fleet` key. */
  readonly worker?: WorkerSetup;
}

/** Opens nothing but the files. Throws a `Problem` for any fault in them. */
export async function loadSetup(file: string | undefined, options?: ReadOptions): Promise<Setup> {
  const loaded = await loadFiles(file, options);
  const intake = await planIntake(loaded.config).catch((error: unknown) => {
    if (!(error instanceof Problem) || error.at) throw error;
    const path = error instanceof Circle ? placeOf(error, loaded.config) : undefined;
    throw new Problem(error.reason, loaded.keyAt(path ?? ['sources']));
  });
  const setup = { ...loaded, intake };
  return loaded.config.fleet ? (await import('../fleet/setup.js')).asWorker(setup) : setup;
}

/** A circle may run through both `sources` and `devices`. This is a `compute` that is one of its links. */
function placeOf({ properties: circle }: Circle, config: Config): string[] | undefined {
  for (const section of ['devices', 'sources'] as const)
    for (const [name, { properties = {} }] of Object.entries<Config['devices'][string]>(config[section]))
      for (const [property, { compute }] of Object.entries(properties)) {
        const index = circle.indexOf(normaliseName(property));
        if (index < 0 || compute === undefined) continue;
        const next = circle[(index + 1) % circle.length];
        if (compileComputation(compute).inputs.some((input) => !input.owner && input.name === next))
          return [section, name, 'properties', property, 'compute'];
      }
  return undefined;
}

export function engineOptions({ scope, timezone, limits }: Config, seed: string): EngineOptions {
  return { gateway: scope, timezone, seed, limits };
}

/** Whether the change is to what an engine takes only when it is made. */
export function needsNewEngine(before: Config, after: Config): boolean {
  const keys = Object.keys(engineLimits) as (keyof EngineLimits)[];
  return before.timezone !== after.timezone || keys.some((key) => before.limits[key] !== after.limits[key]);
}

/** For an event from a fleet, the keys under `devices:` are GATEWAY/DEVICE patterns. */
export function deliverySettings({ gateway: own, scope, sinks, limits, devices }: Config): DeliverySettings {
  const ofFleet = tagsByPattern(Object.entries(devices).map(([name, { tags = {} }]) => ({ name, tags })));
  const tags = (name: string, gateway: string) => {
    if (gateway !== own || scope !== own) return ofFleet(`${gateway}/${name}`);
    return Object.hasOwn(devices, name) ? devices[name]!.tags : undefined;
  };
  return { sinks, limits, tags };
}

export function brokerLimits({ limits }: Config): BrokerLimits {
  return { payload: limits.message, clients: limits.broker_clients, retained: limits.broker_retained };
}
