// The input of the benchmarks: one event a line, as bare tokens, so that no side pays for a richer syntax than another.
import { readFileSync } from 'node:fs';
import { walks } from '../config/close-friends/simulate.js';

export const START = Date.parse('2026-03-10T12:00:00Z');
/** Between readings, in milliseconds: each of 100 sensors reports once a second. */
export const PERIOD = 10;
export const SENSORS = 100;

function seeded(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Values are even from 0 to 100, so about a tenth pass their limit. */
export const limitOf = (sensor) => 85 + (sensor % 11);

export function* readings(events, sensors = SENSORS) {
  const random = seeded(1);
  for (let event = 0; event < events; event++) {
    yield {
      event,
      sensor: event % sensors,
      value: Math.floor(random() * 1000) / 10,
      time: START + event * PERIOD,
    };
  }
}

/** `EVENT SENSOR VALUE TIME` */
export const readingLines = (events, sensors) =>
  Array.from(readings(events, sensors), ({ event, sensor, value, time }) =>
    [event, `s${sensor}`, value.toFixed(1), time].join(' '),
  );

/** `EVENT PERSON LATITUDE LONGITUDE TIME` */
export const placeLines = (events, people) =>
  Array.from(walks({ people, events }), ({ event, person, lat, long, time }) =>
    [event, `p${person}`, lat.toFixed(7), long.toFixed(7), time].join(' '),
  );

/** Each has four friends, who are friends in return. */
export const friendships = (people) =>
  Array.from({ length: people }, (_, person) =>
    [1, 2, people - 1, people - 2].map((step) => [`p${person}`, `p${(person + step) % people}`]),
  ).flat();

export const EXAMPLE = 'http://example.org/';
export const EVENT = 'http://purl.org/NET/c4dm/event.owl#';
export const TIMELINE = 'http://purl.org/NET/c4dm/timeline.owl#';
export const GEO = 'http://www.w3.org/2003/01/geo/wgs84_pos#';
export const FOAF = 'http://xmlns.com/foaf/0.1/';

export const FRIENDS_RULES = readFileSync(
  new URL('../config/close-friends/rules.rq', import.meta.url),
  'utf8',
);

export const THRESHOLD_RULE = `# @name over
SELECT ?sensor ?value WHERE {
  ?o sosa:madeBySensor ?sensor ; sosa:observedProperty prop:temperature ; sosa:hasSimpleResult ?value .
  ?sensor tag:limit ?limit FILTER(?value > ?limit) }`;
