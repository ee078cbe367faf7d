// Prints a recording of people on random walks, for `retegate replay`. Usage: node simulate.js [EVENTS] [SEED]
import { fileURLToPath } from 'node:url';

const START = Date.parse('2026-03-10T12:00:00Z');
const CORNER = { lat: 60.15, long: 24.9 };
/** In degrees: the side of the square that they keep to, and the longest step. */
const [BOX, STRIDE] = [0.06, 0.004];

/** One place a second, from each of the people in turn. The same seed gives the same walks. */
export function* walks({ people = 5, events = 1000, seed = 1 } = {}) {
  let state = seed;
  const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const stride = (from) => Math.min(BOX, Math.max(0, from + (random() * 2 - 1) * STRIDE));
  const places = Array.from({ length: people }, () => [random() * BOX, random() * BOX]);
  for (let event = 0; event < events; event++) {
    const person = event % people;
    const [north, east] = (places[person] = places[person].map(stride));
    yield { event, person, time: START + event * 1000, lat: CORNER.lat + north, long: CORNER.long + east };
  }
}

export function asTurtle({ event, person, time, lat, long }) {
  return `@prefix : <http://example.org/> . @prefix event: <http://purl.org/NET/c4dm/event.owl#> .
@prefix tl: <http://purl.org/NET/c4dm/timeline.owl#> . @prefix geo: <http://www.w3.org/2003/01/geo/wgs84_pos#> .
:e${event} a event:Event ; event:agent :p${person} ;
  event:place [ geo:lat ${lat}e0 ; geo:long ${long}e0 ] ;
  event:time [ a tl:Instant ; tl:at "${new Date(time).toISOString()}"^^<http://www.w3.org/2001/XMLSchema#dateTime> ] .`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [events, seed] = process.argv.slice(2).map(Number);
  for (const place of walks({ events, seed })) {
    console.log(JSON.stringify({ at: new Date(place.time), source: 'phones', payload: asTurtle(place) }));
  }
}
