// Oxigraph, a SPARQL store, asked as little as will do: with the new event bound in, or once for each window.
// Timed: splitting each line, storing its triples, the queries, and removing what has left. Triples go in as text,
// which is quicker than as objects through WebAssembly.
import { Store } from 'oxigraph';
import { cpuOf, serve } from '../side.js';
import {
  EVENT,
  EXAMPLE,
  FOAF,
  friendships,
  GEO,
  limitOf,
  PERIOD,
  placeLines,
  readingLines,
  SENSORS,
  TIMELINE,
} from '../workloads.js';

const BASE = `PREFIX : <${EXAMPLE}> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>`;
const SOSA = `${BASE} PREFIX sosa: <http://www.w3.org/ns/sosa/>`;
const PLACES = `${BASE} PREFIX event: <${EVENT}> PREFIX tl: <${TIMELINE}> PREFIX geo: <${GEO}> PREFIX foaf: <${FOAF}>`;

const dateTime = (time) => `"${new Date(Number(time)).toISOString()}"^^xsd:dateTime`;
const observation = ([event, sensor, value, time]) =>
  `:o${event} a sosa:Observation ; sosa:madeBySensor :${sensor} ; sosa:observedProperty :temperature ;
   sosa:hasSimpleResult ${value}e0 ; sosa:resultTime ${dateTime(time)} ; :unit "Cel" .`;

const load = (store, text) =>
  store.load(text, { format: 'application/trig', no_transaction: true, lenient: true });

/** Rows of text, with IRIs as their local names. One string out of WebAssembly costs less than an object for each term. */
const select = (store, query) =>
  store
    .query(query, { results_format: 'text/csv' })
    .replaceAll(EXAMPLE, '')
    .split('\r\n')
    .slice(1, -1)
    .map((row) => row.split(','));

async function run(lines, handle) {
  const answers = [];
  const cpu = await cpuOf(() =>
    lines.forEach((line, index) => {
      for (const answer of handle(line.split(' '), index)) answers.push(`${index} ${answer}`);
    }),
  );
  return { events: lines.length, cpu, answers };
}

function threshold({ events = 20_000 }) {
  const store = new Store();
  for (let sensor = 0; sensor < SENSORS; sensor++)
    load(store, `${BASE} :s${sensor} :limit ${limitOf(sensor)} .`);
  return run(readingLines(events), (tokens) => {
    const triples = observation(tokens);
    load(store, `${SOSA} ${triples}`);
    const rows = select(
      store,
      `${SOSA} SELECT ?sensor ?value { :o${tokens[0]} sosa:madeBySensor ?sensor ; sosa:observedProperty :temperature ;
         sosa:hasSimpleResult ?value . ?sensor :limit ?limit FILTER(?value > ?limit) }`,
    );
    store.update(`${SOSA} DELETE DATA { ${triples} }`);
    return rows.map(([sensor, value]) => `${sensor} ${Number(value).toFixed(1)}`);
  });
}

/** Each step's events are loaded at once, into a graph that is dropped when it leaves the window. */
function average({ events = 50_000 }) {
  const store = new Store();
  const [inAStep, stepsInAWindow] = [10_000 / PERIOD, 6];
  let waiting = [];
  return run(readingLines(events), (tokens, index) => {
    let rows = [];
    if (index > 0 && index % inAStep === 0) {
      const step = index / inAStep;
      load(store, `${SOSA} :step${step} { ${waiting.join('\n')} }`);
      waiting = [];
      if (step > stepsInAWindow) store.update(`${BASE} DROP GRAPH :step${step - stepsInAWindow}`);
      rows = select(
        store,
        `${SOSA} SELECT ?sensor (AVG(?value) AS ?mean)
         { GRAPH ?step { ?o sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?value } } GROUP BY ?sensor`,
      );
    }
    waiting.push(observation(tokens));
    return rows.map(([sensor, mean]) => `${sensor} ${Number(mean).toFixed(6)}`);
  });
}

/** The program remembers each person's last event, and one query finds both who meets and who parts. */
function friends({ events = 5000, people = 50 }) {
  const store = new Store();
  load(
    store,
    `${PLACES} ${friendships(people)
      .map(([a, b]) => `:${a} foaf:knows :${b} .`)
      .join('\n')}`,
  );
  const last = new Map();
  return run(placeLines(events, people), ([event, a, lat, long, time]) => {
    const triples = `:e${event} a event:Event ; event:agent :${a} ; event:place :where${event} ; event:time :when${event} .
      :where${event} geo:lat ${lat}e0 ; geo:long ${long}e0 . :when${event} a tl:Instant ; tl:at ${dateTime(time)} .`;
    if (last.has(a)) store.update(`${PLACES} DELETE DATA { ${last.get(a)} }`);
    last.set(a, triples);
    load(store, `${PLACES} ${triples}`);
    const [north, east] = [`ABS(${lat}e0 - ?lat)`, `ABS(${long}e0 - ?long)`];
    const changes = select(
      store,
      `${PLACES} SELECT ?b ?near { :${a} foaf:knows ?b . ?e event:agent ?b ; event:place ?place .
         ?place geo:lat ?lat ; geo:long ?long BIND(EXISTS { :${a} :near ?b } AS ?near)
         FILTER(IF(?near, ${north} > 0.02 || ${east} > 0.02, ${north} < 0.01 && ${east} < 0.01)) }`,
    );
    return changes.flatMap(([b, near]) => {
      store.update(
        `${BASE} ${near === 'true' ? 'DELETE' : 'INSERT'} DATA { :${a} :near :${b} . :${b} :near :${a} }`,
      );
      return near === 'true' ? [] : [`${a} ${b}`, `${b} ${a}`];
    });
  });
}

await serve({ threshold, average, friends });
