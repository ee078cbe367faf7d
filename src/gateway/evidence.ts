import { isAlertState } from '../alerts/stretches.js';
import type { DraftEvent } from '../engine/contract.js';
import type { Engine } from '../engine/engine.js';
import { own } from '../model/json.js';
import { normaliseName, type Value } from '../model/reading.js';
import { deviceQuads, observationQuads } from '../rdf/lift.js';
import { MANY_GATEWAYS, splitOrigin } from '../rdf/namespaces.js';
import { blank } from '../rdf/term.js';
import type { Setup } from './setup.js';

function tagOf(engine: Pick<Engine, 'tags'>, device = '', name: string): Value | undefined {
  return own(engine.tags(device), name);
}

/** The device that `OWNER.name` refers to in the alert of `device`: the one that its tag OWNER names, or else OWNER. */
export function holderOf(
  { setup, engine }: { setup: Setup; engine: Pick<Engine, 'tags'> },
  device: string | undefined,
  owner: string | undefined,
) {
  if (owner === undefined) return device;
  const name = tagOf(engine, device, normaliseName(owner))?.toString() ?? owner;
  return setup.config.scope === MANY_GATEWAYS ? `${splitOrigin(device ?? '')[0]}/${name}` : name;
}

/**
 * The evidence to store with an event. Ask before the engine takes more input. An alert's last rule matches only the
 * alert's own state, which gives its spans, so the readings and tags that the alert names are added.
 */
export function evidenceOf(
  { rule, device, evidence }: DraftEvent,
  setup: Setup,
  engine: Pick<Engine, 'latest' | 'tags'>,
) {
  const alert = setup.alerts.find(({ name }) => name === rule)?.definition;
  if (!alert) return evidence;
  const { scope: gateway } = setup.config;
  const quads = evidence?.filter(isAlertState) ?? [];
  const seen = new Set<string>();
  const add = (holder: string | undefined, name: string) => {
    if (holder === undefined || seen.size === seen.add(`${name} ${holder}`).size) return;
    const [tag, reading] = [tagOf(engine, holder, name), engine.latest(holder, name)];
    if (tag !== undefined) quads.push(deviceQuads(gateway, holder, { [name]: tag })[2]!);
    else if (reading && !reading.expired)
      quads.push(...observationQuads(blank(`o${seen.size}`), reading, gateway));
  };
  if (alert.each !== undefined) add(device, alert.each);
  for (const { owner, name } of alert.names) {
    if (owner !== undefined && tagOf(engine, device, normaliseName(owner)) !== undefined)
      add(device, normaliseName(owner));
    add(holderOf({ setup, engine }, device, owner), name);
  }
  return quads;
}
