import { DEVICE, encodeName, OWL, PROPERTY, QUDT, RDF, RDFS, RG, SOSA, STREAM, TAG } from './namespaces.js';
import { iri, type Term } from './term.js';

function vocabulary<const Name extends string>(
  namespace: string,
  names: Name[],
): Readonly<Record<Name, Term>> {
  return Object.fromEntries(names.map((name) => [name, iri(namespace + name)])) as Record<Name, Term>;
}

export const rdf = vocabulary(RDF, ['type', 'value', 'first', 'rest', 'nil']);
export const rdfs = vocabulary(RDFS, ['subClassOf', 'subPropertyOf', 'domain', 'range']);
export const owl = vocabulary(OWL, ['inverseOf', 'sameAs']);
export const qudt = vocabulary(QUDT, ['ucumCode']);
export const sosa = vocabulary(SOSA, [
  'Observation',
  'Sensor',
  'madeBySensor',
  'observedProperty',
  'hasSimpleResult',
  'resultTime',
]);
export const rg = vocabulary(RG, [
  'name',
  ...['timers', 'fired', 'after', 'at', 'every', 'daily', 'due'],
  ...[
    'gateway',
    'startedAt',
    'declared',
    'steppedAt',
    'steppedBy',
    'tick',
    'up',
    'source',
    'latest',
    'alerts',
  ],
  ...['Event', 'rule', 'kind', 'occurredAt', 'gatewayName', 'about', 'message', 'severity', 'binding'],
] as const);

export const deviceIri = (gateway: string, device: string) =>
  iri(`${DEVICE}${encodeName(gateway)}:${encodeName(device)}`);
export const propertyIri = (property: string) => iri(PROPERTY + encodeName(property));
export const tagIri = (tag: string) => iri(TAG + encodeName(tag));
export const streamIri = (source: string) => iri(STREAM + encodeName(source));
