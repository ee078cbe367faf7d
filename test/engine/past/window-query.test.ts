import fc from 'fast-check';
import { expect, it } from 'vitest';
import { runWindowQuery } from '../../../src/engine/past/window-query.js';
import { jsonValue } from '../../../src/rdf/xsd/literals.js';
import { Rig, search, SEARCH_TIMEOUT } from '../../support/engine.js';
import { queryOf, seriesOf } from '../../support/past.js';

const one = fc.constantFrom;
const upTo = (max) => fc.integer({ min: 1, max });
const extent = fc.oneof(
  fc
    .tuple(upTo(8), upTo(5), one('', ' OFFSET 1s', ' NONEMPTY'))
    .map(([range, step, more]) => `RANGE ${range}s STEP ${step}s${more}`),
  fc.tuple(upTo(4), upTo(3)).map(([size, step]) => `ELEMENTS ${size} STEP ${step}`),
  fc.tuple(upTo(4), one('', ' BY sosa:madeBySensor')).map(([gap, by]) => `SESSION ${gap}s${by}`),
);
const pattern = one(
  '?o sosa:hasSimpleResult ?v',
  '?o sosa:hasSimpleResult ?v ; sosa:madeBySensor dev:a',
  '?o sosa:hasSimpleResult ?v ; sosa:observedProperty prop:h ; sosa:resultTime ?t FILTER(?t > "1970-01-01T00:00:05Z"^^xsd:dateTime)',
  'GRAPH ?e { ?o sosa:hasSimpleResult ?v ; sosa:observedProperty prop:t . ?x sosa:observedProperty prop:h }',
  '{ ?x sosa:madeBySensor dev:a } SEQ { ?o sosa:madeBySensor dev:b ; sosa:hasSimpleResult ?v }',
);
const messages = fc.array(
  fc.record({
    after: upTo(4),
    device: one('a', 'b'),
    properties: fc.subarray(['h', 't'], { minLength: 1 }),
    value: upTo(9),
  }),
  { maxLength: 10 },
);
const END = 45_000;
const OPTIONS = { seed: 's', timezone: 'UTC' };

function ask(text, readings, since, now) {
  const past = { workspace: [], series: seriesOf(readings), period: { since, until: now + 1 } };
  return runWindowQuery(queryOf(text), past, { ...OPTIONS, now }).rows.map((row) =>
    row.map((term) => term && jsonValue(term)),
  );
}

it('gives the reports that the same query gave as a rule', SEARCH_TIMEOUT, () => {
  fc.assert(
    fc.property(
      extent,
      one('stream:board', 'prop:t', 'ANY STREAM'),
      pattern,
      messages,
      (window, stream, where, all) => {
        const text = `SELECT (COUNT(*) AS ?n) (SUM(?v) AS ?sum) FROM NAMED WINDOW <urn:x:w> ON ${stream} [${window}] WHERE { WINDOW <urn:x:w> { ${where} } }`;
        const rig = new Rig({ rules: text });
        let time = 0;
        const stored = all.flatMap(({ after, device, properties, value }) => {
          time += after * 1000;
          const readings = properties.map((property) => ({ device, property, value, time }));
          rig.engine.ingest({ source: 'board', time, readings }, time);
          return readings;
        });
        rig.advance(END / 1000);
        const reports = rig
          .drafts()
          .map((draft) => [new Date(draft.time).toISOString(), draft.values.n, draft.values.sum]);
        expect(ask(text.replace('SELECT', 'SELECT (NOW() AS ?at)'), stored, 0, END)).toEqual(reports);
      },
    ),
    search(150),
  );
});

const READINGS = [1, 2, 3, 4, 5, 6, 7].map((second) => ({
  device: 'a',
  property: 't',
  time: second * 1000,
  value: second,
}));
const values = (window) =>
  `SELECT (GROUP_CONCAT(xsd:integer(?v); separator="") AS ?all) FROM NAMED WINDOW <urn:x:w> ON prop:t [${window}] WHERE { WINDOW <urn:x:w> { ?o sosa:hasSimpleResult ?v } }`;

it.each([
  ['RANGE 3s', -Infinity, ['567']],
  ['RANGE 3s', 1000, ['567']],
  ['RANGE 3s STEP 3s', -Infinity, ['345']],
  ['RANGE 3s STEP 3s LATE 5s', 2000, ['12', '345']],
  ['ELEMENTS 2 STEP 1', -Infinity, ['67']],
])('holds whole windows of [%s] since %d', (window, since, expected) => {
  expect(ask(values(window), READINGS, since, 7000).flat()).toEqual(expected);
});

it('begins a window that has no range with the period', () => {
  const text = 'SELECT (SUM(?v) AS ?sum) { STREAM prop:t [ALL] { ?o sosa:hasSimpleResult ?v } }';
  expect(ask(text, READINGS, 5000, 7000)).toEqual([[18]]);
});

it('refuses to give only the changes between reports', () => {
  expect(() => ask(`REGISTER ISTREAM stream:x AS ${values('RANGE 2s STEP 1s')}`, READINGS, 0, 7000)).toThrow(
    'use RSTREAM',
  );
});
