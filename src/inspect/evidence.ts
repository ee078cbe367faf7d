/** Stored evidence, as `explain` shows it. */
import { unescape } from 'node:querystring';
import type { Value } from '../model/reading.js';
import { PROPERTY, QUDT, RG, SOSA } from '../rdf/namespaces.js';
import type { Quad, Term } from '../rdf/term.js';
import { deviceNamed } from '../rdf/vocabulary.js';
import { jsonValue } from '../rdf/xsd/literals.js';

/** The parts of a reading that a match used. */
export interface EvidenceReading {
  readonly device: string | undefined;
  readonly property: string | undefined;
  readonly value: Value;
  readonly unit?: string | undefined;
  readonly time?: string | undefined;
}

/** An IRI's name within a namespace, or the whole IRI if it is outside it. */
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
