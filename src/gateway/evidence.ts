import { unescape } from 'node:querystring';
import type { Derivation } from '../engine/contract.js';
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

/**
 * What to store with an event, asked for before the engine takes more input. An alert's last rule matches only the
 * alert's own bookkeeping, so its evidence is the readings and tags that the alert names.
 */
export function evidenceOf(
  { rule, device, evidence }: Derivation,
  setup: Setup,
  engine: Pick<Engine, 'latest'>,
) {
  const { names = [], each } = setup.alerts.find(({ name }) => name === rule)?.definition ?? {};
  if (names.length === 0 && each === undefined) return evidence;
  const { scope: gateway, devices } = setup.config;
  const atItsGateway = (name: string) =>
    gateway === MANY_GATEWAYS ? `${splitOrigin(device ?? '')[0]}/${name}` : name;
  const tagOf = (holder = '', name: string) =>
    Object.entries(setup.program.tagsOf?.(holder) ?? devices[holder]?.tags ?? {}).find(
      ([tag]) => normaliseName(tag) === name,
    )?.[1];

  const quads: Quad[] = [];
  const seen = new Set<string>();
  const add = (holder: string | undefined, name: string) => {
    if (holder === undefined || seen.size === seen.add(`${name} ${holder}`).size) return;
    const [tag, reading] = [tagOf(holder, name), engine.latest(holder, name)];
    if (tag !== undefined) quads.push(deviceQuads(gateway, holder, { [name]: tag })[2]!);
    else if (reading && !reading.expired)
      quads.push(...observationQuads(blank(`o${seen.size}`), reading, gateway));
  };
  if (each !== undefined) add(device, each);
  for (const { owner, name } of names) {
    const named = owner === undefined ? undefined : tagOf(device, normaliseName(owner));
    if (named !== undefined) add(device, normaliseName(owner!));
    add(owner === undefined ? device : atItsGateway(named?.toString() ?? owner), name);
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
