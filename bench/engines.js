// The built engine, set up as the gateway sets it up, and the workloads' lines as its events.
import { Engine } from '../dist/engine/engine.js';
import { engineLimits } from '../dist/engine/limits.js';
import { defaultLimits } from '../dist/model/limit.js';
import { standardPrefixes, xsd } from '../dist/rdf/namespaces.js';
import { blank, DEFAULT_GRAPH, iri, literal, sharedIri } from '../dist/rdf/term.js';
import { rdf } from '../dist/rdf/vocabulary.js';
import { dateTimeLiteral } from '../dist/rdf/xsd/literals.js';
import { parseRules } from '../dist/sparql/syntax/parse.js';
import { EVENT, EXAMPLE, FOAF, friendships, GEO, limitOf, SENSORS, START, TIMELINE } from './workloads.js';

/** Its one source is `in`. */
export const programOf = ({ rules, keep, facts = [], devices = [] }) => ({
  rules: parseRules(rules, { file: 'bench.rq', prefixes: standardPrefixes('local') }),
  facts,
  devices,
  streams: new Map([['in', { keep }]]),
  reasoning: 'none',
});

export function startEngine(program, { stored = () => [], seed = 'first', now = START } = {}) {
  const engine = new Engine(
    { gateway: 'local', timezone: 'UTC', seed, limits: defaultLimits(engineLimits) },
    stored,
  );
  engine.start(program, now);
  return engine;
}

export const sensorsWithLimits = Array.from({ length: SENSORS }, (_, sensor) => ({
  name: `s${sensor}`,
  tags: { limit: limitOf(sensor) },
}));

/** The engine makes six triples of it. */
export function readingEvent(line) {
  const [, device, value, at] = line.split(' ');
  const time = Number(at);
  return {
    source: 'in',
    time,
    readings: [{ device, property: 'temperature', value: Number(value), unit: 'Cel', time }],
  };
}

const triple = (subject, predicate, object) => [subject, predicate, object, DEFAULT_GRAPH];
const termsOf = (namespace, ...names) => names.map((name) => sharedIri(namespace + name));
const [Event, agent, place, time] = termsOf(EVENT, 'Event', 'agent', 'place', 'time');
const [Instant, at] = termsOf(TIMELINE, 'Instant', 'at');
const [lat, long] = termsOf(GEO, 'lat', 'long');

export const friendshipFacts = (people) =>
  friendships(people).map(([a, b]) => triple(...[EXAMPLE + a, `${FOAF}knows`, EXAMPLE + b].map(sharedIri)));

export function placeEvent(line) {
  const [number, person, north, east, instant] = line.split(' ');
  const [event, where, when] = [iri(`${EXAMPLE}e${number}`), blank('where'), blank('when')];
  const quads = [
    triple(event, rdf.type, Event),
    triple(event, agent, sharedIri(EXAMPLE + person)),
    triple(event, place, where),
    triple(where, lat, literal(north, xsd.double)),
    triple(where, long, literal(east, xsd.double)),
    triple(event, time, when),
    triple(when, rdf.type, Instant),
    triple(when, at, dateTimeLiteral(Number(instant))),
  ];
  return { source: 'in', time: Number(instant), quads };
}

/** `s7` of a device's IRI, and `p7` of a person's. */
export const localName = (text) => text.slice(Math.max(text.lastIndexOf(':'), text.lastIndexOf('/')) + 1);
