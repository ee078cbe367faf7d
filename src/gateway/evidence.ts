import { unescape } from 'node:querystring';
import { isAlertState } from '../alerts/stretches.js';
import type { DraftEvent } from '../engine/contract.js';
import type { Engine } from '../engine/engine.js';
import { normaliseName, type Value } from '../model/reading.js';
import { deviceQuads, observationQuads } from '../rdf/lift.js';
import { MANY_GATEWAYS, PROPERTY, QUDT, RG, SOSA, splitOrigin } from '../rdf/namespaces.js';
import { blank, type Quad, type Term } from '../rdf/term.js';
import { deviceNamed } from '../rdf/vocabulary.js';
import { jsonValue } from '../rdf/xsd/literals.js';
import type { Setup } from './setup.js';

/** As much of a reading as a match used. */
export interface EvidenceReading {
  readonly device: string | undefined;
  readonly property: string | undefined;
  readonly value: Value;
  readonly unit?: string | undefined;
  readonly time?: string | undefined;
}

function tagOf({ program, config }: Setup, device = '', name: string): Value | undefined {
  const tags = program.tagsOf?.(device) ?? config.devices[device]?.tags ?? {};
  return Object.entries(tags).find(([tag]) => normaliseName(tag) === name)?.[1];
}

/** The device that a name is about, for the alert of `device`. */
export function holderOf(setup: Setup, device: string | undefined, owner: string | undefined) {
  if (owner === undefined) return device;
  const name = tagOf(setup, device, normaliseName(owner))?.toString() ?? owner;
  return setup.config.scope === MANY_GATEWAYS ? `${splitOrigin(device ?? '')[0]}/${name}` : name;
}

/**
 * What to store with an event, asked for before the engine takes more input. An alert's last rule matches the alert's
 * own state, which gives its spans; the readings and tags that the alert names are added.
 */
export function evidenceOf(
  { rule, device, evidence }: DraftEvent,
  setup: Setup,
  engine: Pick<Engine, 'latest'>,
) {
  const alert = setup.alerts.find(({ name }) => name === rule)?.definition;
  if (!alert) return evidence;
  const { scope: gateway } = setup.config;
  const quads = evidence?.filter(isAlertState) ?? [];
  const seen = new Set<string>();
  const add = (holder: string | undefined, name: string) => {
    if (holder === undefined || seen.size === seen.add(`${name} ${holder}`).size) return;
    const [tag, reading] = [tagOf(setup, holder, name), engine.latest(holder, name)];
    if (tag !== undefined) quads.push(deviceQuads(gateway, holder, { [name]: tag })[2]!);
    else if (reading && !reading.expired)
      quads.push(...observationQuads(blank(`o${seen.size}`), reading, gateway));
  };
  if (alert.each !== undefined) add(device, alert.each);
  for (const { owner, name } of alert.names) {
    if (owner !== undefined && tagOf(setup, device, normaliseName(owner)) !== undefined)
      add(device, normaliseName(owner));
    add(holderOf(setup, device, owner), name);
  }
  return quads;
}

export function nameIn(namespace: string, term: Term | undefined): string | undefined {
  if (!term?.value.startsWith(namespace)) return term?.value;
  return unescape(term.value.slice(namespace.length));
}

/** Puts the triples of each observation, and those of the graph `rg:latest`, together again as readings. */
export function splitEvidence(
  quads: readonly Quad[],
  gateway: string,
): { readings: EvidenceReading[]; facts: Quad[] } {
  const deviceOf = (term: Term | undefined) => term && (deviceNamed(gateway, term) ?? term.value);
  const readings: EvidenceReading[] = [];
  const observations = new Map<string, Map<string, Term>>();
  for (const [subject, predicate] of quads)
    if (predicate.value === `${SOSA}hasSimpleResult`) observations.set(subject.value, new Map());

  const facts = quads.filter(([subject, predicate, object, graph]) => {
    if (graph.value === `${RG}latest`) {
      readings.push({
        device: deviceOf(subject),
        property: nameIn(PROPERTY, predicate),
        value: jsonValue(object),
      });
      return false;
    }
    const observation = observations.get(subject.value);
    const isPart = [SOSA, QUDT].some((namespace) =>
      [predicate, object].some(({ value }) => value.startsWith(namespace)),
    );
    return !(isPart && observation?.set(predicate.value, object));
  });
  for (const parts of observations.values())
    readings.push({
      device: deviceOf(parts.get(`${SOSA}madeBySensor`)),
      property: nameIn(PROPERTY, parts.get(`${SOSA}observedProperty`)),
      value: jsonValue(parts.get(`${SOSA}hasSimpleResult`)!),
      unit: parts.get(`${QUDT}ucumCode`)?.value,
      time: parts.get(`${SOSA}resultTime`)?.value,
    });
  return { readings, facts };
}
