/** Describes readings and devices as RDF, in the SOSA vocabulary. */
import { normaliseName, type Reading, type Value } from '../model/reading.js';
import { MANY_GATEWAYS, splitOrigin, xsd } from './namespaces.js';
import { observe, triplesOf } from './observation.js';
import { DEFAULT_GRAPH, literal, type Quad, type Term } from './term.js';
import { deviceIri, propertyIri, rdf, rg, sosa, tagIri } from './vocabulary.js';
import { valueLiteral } from './xsd/literals.js';

export function observationQuads(observation: Term, reading: Reading, gateway: string): Quad[] {
  return triplesOf(
    observe(observation, deviceIri(gateway, reading.device), propertyIri(reading.property), reading),
  );
}

export function deviceQuads(
  gateway: string,
  name: string,
  tags: Readonly<Record<string, Value>> = {},
): Quad[] {
  const device = deviceIri(gateway, name);
  const [origin, shortName] = gateway === MANY_GATEWAYS ? splitOrigin(name) : [undefined, name];
  return [
    [device, rdf.type, sosa.Sensor, DEFAULT_GRAPH],
    [device, rg.name, literal(shortName), DEFAULT_GRAPH],
    ...Object.entries(origin === undefined ? tags : { ...tags, gateway: origin }).map(([tag, value]) =>
      tagQuad(device, tag, value),
    ),
  ];
}

export function tagQuad(device: Term, tag: string, value: Value): Quad {
  return [device, tagIri(normaliseName(tag)), tagLiteral(value), DEFAULT_GRAPH];
}

/** A tag's number is typed as Turtle would type it, so that `tag:limit 8` in a rule matches. */
function tagLiteral(value: Value): Term {
  if (typeof value !== 'number' || !/^-?[\d.]+$/.test(String(value))) return valueLiteral(value);
  return literal(String(value), Number.isInteger(value) ? xsd.integer : xsd.decimal);
}
