import fc from 'fast-check';
import { expect, it } from 'vitest';
import { runQuery } from '../../../src/engine/one-off.js';
import { runPastQuery } from '../../../src/engine/past/past-query.js';
import { Problem } from '../../../src/model/problem.js';
import { triplesOf } from '../../../src/rdf/observation.js';
import { quadsOf, search, SEARCH_TIMEOUT } from '../../support/engine.js';
import { ALWAYS, queryOf, seriesOf, shown } from '../../support/past.js';

const OPTIONS = { now: 4000, seed: 's', timezone: 'UTC' };
const at = (second) => `"1970-01-01T00:00:0${second}Z"^^xsd:dateTime`;
const FACTS = `
  dev:a a sosa:Sensor ; rg:name "a" ; tag:limit 2 ; :in :cellar . dev:b a sosa:Sensor ; rg:name "b" ; :in :attic, :cellar .
  dev:c rg:name "c" . :cellar :in :house . prop:t :means "heat" . :g { dev:a :in :attic }
  :held a sosa:Observation ; sosa:madeBySensor dev:a ; sosa:observedProperty prop:t ;
    sosa:hasSimpleResult 3e0 ; sosa:resultTime ${at('6.000')} .`;

const one = fc.constantFrom;
const text = (parts, ...holes) =>
  fc.tuple(...holes).map((filled) => parts.reduce((all, part, index) => all + filled[index - 1] + part));
const some = (part, maxLength, minLength = 0) =>
  fc.array(part, { minLength, maxLength }).map((all) => all.join(' '));

const subject = one('?o', '?o', '?o', '?o', '?x');
const attribute = one(
  ...[
    'sosa:madeBySensor ?d ;',
    'sosa:madeBySensor ?d ;',
    'sosa:madeBySensor dev:a ;',
    'sosa:madeBySensor ?e ;',
  ],
  ...['sosa:observedProperty ?p ;', 'sosa:observedProperty prop:t ;', 'sosa:madeBySensor/rg:name ?n ;'],
  ...[
    'sosa:hasSimpleResult ?v ;',
    'sosa:hasSimpleResult ?w ;',
    'sosa:resultTime ?t ;',
    'sosa:resultTime ?t ;',
  ],
  ...[`sosa:resultTime ${at('2.000')} ;`, 'qudt:ucumCode ?u ;', 'a sosa:Observation ;', 'a ?k ;', '?q ?w ;'],
);
const star = text`${subject} ${some(attribute, 3, 1)} .`;
const wholeStar = fc.constant(
  '?o sosa:madeBySensor ?d ; sosa:observedProperty ?p ; sosa:hasSimpleResult ?v ; sosa:resultTime ?t .',
);
const fact = one(
  ...[
    '?d rg:name ?n .',
    '?d rg:name "b" .',
    '?d :in ?room .',
    '?room :in :house .',
    '?d :in+ :house .',
    '?d a ?k .',
  ],
  ...[
    '?d tag:limit ?w .',
    '?p :means ?m .',
    '?e :in* ?d .',
    '?w :in? ?w .',
    '?x (sosa:madeBySensor|:in) ?d .',
  ],
  ...[
    '?x !:in ?d .',
    'GRAPH ?g { ?d :in ?room }',
    'VALUES ?d { dev:a dev:c }',
    'VALUES (?d ?p) { (dev:b UNDEF) (dev:a prop:h) }',
  ],
);
const limit = one(at('2'), at('3.0005'), at('1.9995'), 'NOW()', 'NOW() - "PT1S"^^xsd:duration', '"soon"');
const comparison = one('<', '<=', '>', '>=', '=', '!=');
const condition = fc.oneof(
  text`?t ${comparison} ${limit}`,
  text`${limit} ${comparison} ?t`,
  one(
    '?d = dev:b',
    '?d != dev:a',
    '?p IN (prop:t)',
    '?n = "a"',
    '!BOUND(?d)',
    '!BOUND(?v)',
    '?v > 1',
    '?v > ?w',
    '?d != ?e',
  ),
  one('(?d = dev:a && ?p = prop:h || ?d = dev:b)', '(?d = dev:a || ?v > 2)'),
);
const aggregate = one(
  ...[
    'COUNT(*)',
    'COUNT(DISTINCT *)',
    'COUNT(DISTINCT ?d)',
    'COUNT(?u)',
    'SUM(?v)',
    'AVG(?v)',
    'SUM(?v * 2)',
    'MIN(?v)',
  ],
  ...[
    'MAX(?v)',
    'MAX(?t)',
    'MIN(?u)',
    'SAMPLE(?u)',
    'SAMPLE(?o)',
    'GROUP_CONCAT(?v)',
    'rg:first(?v, ?t)',
    'rg:last(?v, ?t)',
  ],
  ...[
    'rg:integral(?v, ?t)',
    'SUM(IF(EXISTS { ?x sosa:hasSimpleResult ?v ; sosa:madeBySensor dev:b }, 1, 0))',
  ],
);
const { select } = fc.letrec((tie) => ({
  part: fc.oneof(
    { maxDepth: 3, depthSize: 'small' },
    { arbitrary: fc.oneof(star, wholeStar, fact, text`FILTER(${condition})`), weight: 3 },
    text`${one('OPTIONAL', 'OPTIONAL', 'MINUS', 'FILTER EXISTS', 'FILTER NOT EXISTS', '')} { ${tie('group')} }`,
    fc.oneof(text`{ ${tie('group')} } UNION { ${tie('group')} }`, text`{ ${tie('select')} }`),
  ),
  group: text`${fc.oneof(wholeStar, star, fact)} ${some(tie('part'), 2)}`,
  select: fc.oneof(
    text`SELECT (${aggregate} AS ?w1) (${aggregate} AS ?w2) { ${tie('group')} }`,
    text`SELECT ?d (${aggregate} AS ?w1) { ${tie('group')} } GROUP BY ?d ${one('', '?p', '(?v > 1)', 'HAVING (COUNT(*) > 1)')}`,
    text`SELECT ${one('*', '?d ?v', 'DISTINCT ?d', '?o ?t')} { ${tie('group')} } ${one('', '', 'ORDER BY DESC(?t) LIMIT 2', 'ORDER BY (-?v) OFFSET 1 LIMIT 2', 'LIMIT 3')}`,
  ),
}));
/** A left side that settles little, a right side about readings, and a restriction that must not reach that side. */
const oneSided = text`SELECT ${one('*', '(COUNT(*) AS ?w1)')} {
  ${one('?d rg:name ?n .', '?d rg:name ?n .', '?d :in ?room .', '?o sosa:hasSimpleResult ?v .', '?x sosa:resultTime ?t ; sosa:hasSimpleResult ?v .')}
  ${one('OPTIONAL', 'MINUS', 'FILTER EXISTS', 'FILTER NOT EXISTS')} { ${wholeStar} }
  ${one('?d rg:name "b" .', 'VALUES ?p { prop:h }', '?p :means ?m .', `VALUES ?t { ${at('2.000')} }`, '')} }`;
const query = fc.oneof(
  { arbitrary: oneSided, weight: 3 },
  { arbitrary: select, weight: 10 },
  text`${one('ASK', 'DESCRIBE ?o', 'SELECT * FROM :g', 'CONSTRUCT { ?d :saw ?v } WHERE')} { ${select} }`,
);
const readings = fc.array(
  fc.record({
    device: one('a', 'b', 'c'),
    property: one('t', 'h'),
    unit: one('Cel', undefined),
    time: one(1000, 1999, 2000, 2001, 3000, 3001, 4000, 5000),
    value: one(1, 2, 2.5, 3, 1, 2, 'open'),
  }),
  { minLength: 4, maxLength: 9 },
);
const schema = one(
  ...[
    '',
    '',
    '',
    '',
    '',
    ':in rdfs:range :Place .',
    'dev:a owl:sameAs dev:b .',
    'sosa:madeBySensor rdfs:subPropertyOf :in .',
  ],
  '<urn:retegate:reading:0000000002000:b:t:Cel> sosa:madeBySensor dev:a .',
);

function unnarrowed(parsed, { workspace, series, period }, options) {
  const stored = series.flatMap((one) =>
    [...one.read(period)].flatMap(({ observation }) => triplesOf(observation)),
  );
  return runQuery(parsed, [...workspace, ...stored], options);
}

it(
  'gives the answer that the workspace with all the stored readings in it would give',
  SEARCH_TIMEOUT,
  () => {
    const facts = quadsOf(FACTS);
    fc.assert(
      fc.property(
        query,
        readings,
        schema,
        one('none', 'none', 'rdfs'),
        one(ALWAYS, { since: 2000, until: 4000 }),
        (written, all, more, reasoning, period) => {
          const past = { workspace: [...facts, ...quadsOf(more)], series: seriesOf(all), period };
          const options = { ...OPTIONS, reasoning, rows: 5000 };
          let [parsed, expected] = [];
          try {
            expected = unnarrowed((parsed = queryOf(written)), past, options);
          } catch (error) {
            fc.pre(!(error instanceof Problem));
            throw error;
          }
          expect(shown(runPastQuery(parsed, past, { ...options, rows: Infinity }))).toEqual(shown(expected));
        },
      ),
      search(800),
    );
  },
);

const everySecond = (count) =>
  ['a', 'b', 'c'].flatMap((device) =>
    ['t', 'h'].flatMap((property) =>
      Array.from({ length: count }, (_, second) => ({
        device,
        property,
        time: second * 1000,
        value: (second * 7) % 11,
      })),
    ),
  );

it.each([
  'SELECT ?n (AVG(?v) AS ?a) (MIN(?v) AS ?b) (rg:last(?v, ?t) AS ?c) { ?o sosa:madeBySensor/rg:name ?n ; sosa:hasSimpleResult ?v ; sosa:resultTime ?t } GROUP BY ?n',
  'SELECT (COUNT(*) AS ?n) { ?o sosa:hasSimpleResult ?v OPTIONAL { ?o qudt:ucumCode ?u } { SELECT (AVG(?w) AS ?mean) { ?x sosa:hasSimpleResult ?w } } FILTER(?v > ?mean) }',
  'SELECT (COUNT(*) AS ?n) { ?o sosa:resultTime ?t ; sosa:madeBySensor dev:a . ?x sosa:resultTime ?t ; sosa:madeBySensor dev:b }',
  'SELECT ?t ?v { ?o sosa:resultTime ?t ; sosa:hasSimpleResult ?v } ORDER BY DESC(?v) OFFSET 3 LIMIT 5',
  'SELECT ?d (COUNT(?o) AS ?n) { ?d rg:name ?name OPTIONAL { ?o sosa:madeBySensor ?d } } GROUP BY ?d',
])('gives the same answer over many batches for %s', (written) => {
  const past = { workspace: quadsOf(FACTS), series: seriesOf(everySecond(200)), period: ALWAYS };
  expect(shown(runPastQuery(queryOf(written), past, OPTIONS))).toEqual(
    shown(unnarrowed(queryOf(written), past, OPTIONS)),
  );
});

it.each([
  ['?o sosa:madeBySensor dev:a ; sosa:observedProperty prop:h', 'a.h', '012345'],
  ['?o sosa:madeBySensor/rg:name "b" OPTIONAL { ?o qudt:ucumCode ?u }', 'b.h b.t', '012345'],
  [
    '?o sosa:madeBySensor ?d ; sosa:observedProperty ?p . ?d tag:limit ?l ; a ?k . ?p :means ?m FILTER(?l > 1)',
    'a.t',
    '012345',
  ],
  [
    'VALUES ?d { dev:c } ?o sosa:madeBySensor ?d ; sosa:resultTime ?t FILTER(?t >= NOW() - "PT1S"^^xsd:duration)',
    'c.h c.t',
    '345',
  ],
  [
    `?o sosa:observedProperty prop:t { ?o sosa:resultTime ?t FILTER(?t <= ${at(1)}) } FILTER NOT EXISTS { ?o qudt:ucumCode ?u }`,
    'a.t b.t c.t',
    '01',
  ],
  ['?d a sosa:Sensor ; :in+ :house', '', ''],
])('reads only what %s can match', (pattern, series, seconds) => {
  const read = [];
  const past = {
    workspace: quadsOf(FACTS),
    series: seriesOf(everySecond(6), (each) => read.push(each)),
    period: ALWAYS,
  };
  runPastQuery(queryOf(`SELECT * { ${pattern} }`), past, OPTIONS);
  const distinct = (name) => [...new Set(read.map(name))].sort();
  expect(distinct(({ device, property }) => `${device}.${property}`).join(' ')).toBe(series);
  expect(distinct(({ time }) => time / 1000).join('')).toBe(seconds);
});

it.each(['ORDER BY ?t LIMIT 3', 'GROUP BY ?d ?t ORDER BY ?t'])(
  'keeps equal rows apart under %s',
  (modifiers) => {
    const parsed = queryOf(`SELECT ?d { VALUES (?d ?t) { ("a" 1) ("b" 2) ("a" 3) } } ${modifiers}`);
    expect(runQuery(parsed, [], OPTIONS).rows.map(([name]) => name.value)).toEqual(['a', 'b', 'a']);
  },
);
