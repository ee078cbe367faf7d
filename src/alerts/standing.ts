/** Where one alert stands with one device. Unlike `StateView`, this looks up single facts and scans nothing. */
import { globMatcher } from '../model/glob.js';
import { normaliseName, type Value } from '../model/reading.js';
import { DEFAULT_GRAPH, iri, type Quad, type Term } from '../rdf/term.js';
import { deviceIri, rg } from '../rdf/vocabulary.js';
import { valueLiteral } from '../rdf/xsd/literals.js';
import { percentEncode } from '../sparql/expression/string-functions.js';
import type { Definition } from './definition.js';
import { namespaceOf, STATE_GRAPH } from './vocabulary.js';

interface Facts {
  has(quad: Quad): boolean;
}

const stateQuad = ({ name }: Definition, device: Term, part: string, value: Term): Quad => [
  device,
  iri(namespaceOf(name) + part),
  value,
  iri(STATE_GRAPH),
];

export function isOpen(alert: Definition, device: string, gateway: string, facts: Facts): boolean {
  const record = iri(`${namespaceOf(alert.name)}open/${percentEncode(device)}`);
  return facts.has(stateQuad(alert, deviceIri(gateway, device), 'open', record));
}

/**
 * Whether the alert's `devices` cover this one. The rules have never met a device whose readings have all failed, so
 * that one is judged by its name and by the tags that it would get.
 */
export function watches(
  alert: Definition,
  device: string,
  gateway: string,
  facts: Facts,
  futureTags: () => Readonly<Record<string, Value>>,
): boolean {
  const [subject, name] = [deviceIri(gateway, device), valueLiteral(device)];
  if (facts.has([subject, rg.name, name, DEFAULT_GRAPH]))
    return facts.has(stateQuad(alert, subject, 'watched', name));
  return selects(alert, device, futureTags);
}

/** Whether the alert's `devices` cover a device of this name and these tags. */
export function selects(
  alert: Definition,
  device: string,
  tagsOf: () => Readonly<Record<string, Value>>,
): boolean {
  const { devices = '*' } = alert.options;
  if (typeof devices === 'string' || Array.isArray(devices)) return globMatcher([devices].flat())(device);
  const tags = new Map(Object.entries(tagsOf()).map(([tag, value]) => [tag, String(value)]));
  return Object.entries(devices).every(([tag, value]) => tags.get(normaliseName(tag)) === String(value));
}
