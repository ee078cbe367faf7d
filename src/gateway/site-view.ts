/** How each alert and property stands, and which of them the gateway cannot vouch for. */
import type { CompiledAlert } from '../alerts/compile.js';
import { isOpen, watches } from '../alerts/standing.js';
import type { Engine } from '../engine/engine.js';
import type { Intake } from '../intake/intake.js';
import { own } from '../model/json.js';
import { normaliseName } from '../model/reading.js';
import type { AlertView, SiteView } from '../sinks/formats/site-view.js';
import type { Setup } from './setup.js';
import type { Lookout } from '../blind/lookout.js';

interface Parts {
  readonly engine: Engine;
  readonly lookout: Lookout;
  readonly intake: Intake;
}

export function siteView(setup: Setup, { engine, lookout, intake }: Parts, now: number): SiteView {
  const failing = new Map(intake.status().devices.map((counts) => [counts.device, counts.failing]));
  const { config, program } = setup;
  const latest = [...engine.allLatest()];
  const heard = new Set(latest.map(({ device }) => device));
  const devices = new Set([
    ...program.devices.map(({ name }) => name),
    ...heard,
    ...lookout.lackingDevices(),
  ]);

  /** Gives nothing for a device that has only other properties than those which the alert needs. */
  function viewOf({ name: rule, definition, needs }: CompiledAlert, device: string | undefined): AlertView[] {
    const { severity, options } = definition;
    const tags = device === undefined ? {} : engine.tags(device);
    const inputs = needs.flatMap(({ name: { owner, name, key }, occasional, defaulted }) => {
      const sender = owner === undefined ? device! : String(own(tags, normaliseName(owner)) ?? owner);
      const isTag = own(owner === undefined ? tags : engine.tags(sender), name) !== undefined;
      return isTag || defaulted
        ? []
        : { key, owner, occasional, source: engine.latest(sender, name)?.source };
    });
    const lacking = lookout.lacking(rule, device);
    const ownInputs = inputs.filter(({ owner }) => owner === undefined);
    const concerned =
      ownInputs.length === 0 ||
      ownInputs.some(({ source }) => source !== undefined) ||
      lacking !== undefined ||
      (options.devices !== undefined && !heard.has(device!)) ||
      isOpen(definition, device!, config.scope, engine);
    if (!concerned) return [];
    const down = inputs.find(({ source }) => source !== undefined && lookout.isDown(source));
    const unheard =
      inputs.every(({ source }) => source === undefined) && inputs.find((one) => !one.occasional);
    const doubt =
      lacking ??
      (down && `source "${down.source}" is down`) ??
      (unheard ? `${unheard.key} has had no reading yet` : undefined);
    return [{ rule, device, severity, doubt }];
  }

  return {
    alerts: setup.alerts.flatMap((alert) => {
      const { definition } = alert;
      if (definition.momentary) return [];
      if (!definition.perDevice) return viewOf(alert, undefined);
      return [...devices]
        .filter((name) => watches(definition, name, config.scope, engine, () => program.tagsOf?.(name) ?? {}))
        .flatMap((name) => viewOf(alert, name));
    }),
    properties: latest.map(({ device, property, value, unit, source, expired }) => {
      const stale =
        expired ||
        !!failing.get(device)?.includes(property) ||
        lookout.isDown(source) ||
        lookout.isTroubled(device, property, now);
      return { device, property, value, unit, stale };
    }),
  };
}
