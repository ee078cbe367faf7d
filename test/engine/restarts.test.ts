import fc from 'fast-check';
import { expect, it } from 'vitest';
import { storedQuads } from '../../src/engine/stored.js';
import { rg } from '../../src/rdf/vocabulary.js';
import { Rig, search, SEARCH_TIMEOUT, showDraft, showQuad } from '../support/engine.js';

/** Between them they use every kind of state that the engine stores. */
const RULES = `
INSERT DATA { :counter :n 0 . GRAPH rg:timers { :beat rg:every "PT7S"^^xsd:duration } } ;
# @no-loop
DELETE { :counter :n ?n } INSERT { :counter :n ?next } WHERE { ?e :saw ?x . :counter :n ?n BIND(?n + 1 AS ?next) } ;
INSERT { GRAPH rg:timers { ?d rg:after "PT5S"^^xsd:duration ; :last ?v } } WHERE { ?o sosa:madeBySensor ?d ; sosa:hasSimpleResult ?v } ;
DELETE { ?o sosa:hasSimpleResult ?v } WHERE { ?e :saw 2 . ?o sosa:hasSimpleResult ?v } ;
DELETE { :site :limit 2 . ?e :saw 1 } WHERE { ?e :saw 1 . ?f :saw 3 } ;
INSERT { :spin :at ?next } WHERE { { ?e :saw 0 . :counter :n 3 BIND(0 AS ?n) } UNION { :spin :at ?n } BIND(?n + 1 AS ?next) } ;
INSERT { ?e :tagged [ :with ?id ] } WHERE { ?e :saw 4 BIND(UUID() AS ?id) } ;
# @name fired
SELECT ?t ?v WHERE { GRAPH rg:fired { ?t rg:due ?due OPTIONAL { ?t :last ?v } } } ;
# @name total
SELECT ?n WHERE { :counter :n ?n } ;
# @name high
# @emit changes
SELECT ?d ?v ?since WHERE { ?o sosa:madeBySensor ?d ; sosa:hasSimpleResult ?v OPTIONAL { :site :limit ?l } FILTER(?v > COALESCE(?l, 0)) BIND(NOW() AS ?since) } ;
# @name newest
# @emit changes
SELECT ?v WHERE { ?o sosa:hasSimpleResult ?v } ORDER BY DESC(?o) LIMIT 1 ;
# @name latest
# @emit changes
SELECT ?d ?v WHERE { GRAPH rg:latest { ?d prop:t ?v } } ;
# @name seen
# @emit changes
SELECT ?x WHERE { ?e :saw ?x } ;
# @name pairs
REGISTER ISTREAM stream:pairs AS CONSTRUCT { :pair :from ?x ; :to ?y } FROM NAMED WINDOW :w ON stream:in [RANGE 6s]
WHERE { WINDOW :w { { ?a :saw ?x } OPTIONALSEQ { ?b :saw ?y } } } ;
# @name recent
SELECT ?d ?v ?u ?t FROM NAMED WINDOW :w ON stream:in [RANGE 6s STEP 3s]
WHERE { WINDOW :w { ?o sosa:madeBySensor ?d ; sosa:hasSimpleResult ?v ; sosa:resultTime ?t OPTIONAL { ?o qudt:ucumCode ?u } } } ORDER BY ?o ;
# @name busy
SELECT (COUNT(*) AS ?n) FROM NAMED WINDOW :p ON stream:pairs [ELEMENTS 3 STEP 2] WHERE { WINDOW :p { GRAPH ?e { ?s ?p ?o } } }`;

/** These give other values with another seed, so only a start with the same seed must repeat them. */
const RANDOM_RULES = `;
# @name lucky
# @emit changes
SELECT ?x ?r WHERE { ?e :saw ?x BIND(RAND() AS ?r) FILTER(?r < 0.6) } ;
# @name ids
SELECT ?id ?b WHERE { ?e :tagged ?b . ?b :with ?id }`;

const small = fc.integer({ min: 0, max: 4 });
const steps = fc.array(
  fc.record({
    after: small,
    input: fc.oneof(
      fc.record({
        device: fc.constantFrom('a', 'b'),
        value: small,
        expire: fc.constantFrom(undefined, 3000),
      }),
      fc.record({ saw: fc.array(small, { minLength: 1, maxLength: 2 }), named: fc.boolean() }),
    ),
    stop: fc.boolean(),
  }),
  { maxLength: 20, size: 'max' },
);
const keep = fc.constantFrom(undefined, 'latest', 'none', 'forever', 4000);

function play(rules, keep, steps, options, interrupt) {
  const rig = new Rig(
    { rules, facts: ':site :limit 2 .', streams: { in: { keep } } },
    { limits: { firings: 50 }, ...options },
  );
  let at = 0;
  for (const { after, input, stop } of steps) {
    at += after;
    if (input.device)
      rig.read(at, input.device, 't', input.value, {
        expire: input.expire,
        unit: input.value % 2 ? 'Cel' : undefined,
        time: at * 1000 - input.value,
      });
    else rig.send(at, `${input.named ? ':e' : '[]'} :saw ${input.saw.join()} .`);
    if (stop) interrupt(rig, at);
  }
  rig.stop(at + 20);
  return rig;
}

it('derives the same events in the same order wherever it is restarted', SEARCH_TIMEOUT, () => {
  const kinds = new Set();
  const property = fc.property(keep, steps, (keep, steps) => {
    const steady = play(RULES, keep, steps, {}, () => {});
    const restarted = play(RULES, keep, steps, {}, (rig, at) => rig.restart(at));
    expect(restarted.events()).toEqual(steady.events());
    for (const { rule, kind } of steady.all) kinds.add(kind === 'fault' ? kind : rule);
  });
  fc.assert(property, search(60));
  expect([...kinds].sort()).toEqual([
    'busy',
    'fault',
    'fired',
    'high',
    'latest',
    'newest',
    'pairs',
    'recent',
    'seen',
    'total',
  ]);
});

it(
  'repeats even its random values and fresh names when it resumes with the same seed',
  SEARCH_TIMEOUT,
  () => {
    const property = fc.property(keep, steps, (keep, steps) => {
      const steady = play(RULES + RANDOM_RULES, keep, steps, { seed: 'same' }, () => {});
      const resumed = play(RULES + RANDOM_RULES, keep, steps, { seed: 'same' }, (rig) => rig.resume());
      expect(resumed.all.map(showDraft)).toEqual(steady.all.map(showDraft));
    });
    fc.assert(property, search(40));
  },
);

it(
  'commits net changes that add up to its snapshot, from which the workspace can be read',
  SEARCH_TIMEOUT,
  () => {
    const property = fc.property(keep, steps, (keep, steps) => {
      const rig = play(RULES + RANDOM_RULES, keep, steps, {}, (rig) => rig.commit());
      const lines = (rows) => [...rows].map(({ section, key, value }) => `${section} ${key} ${value}`).sort();
      expect(lines(rig.rows.values())).toEqual(lines(rig.engine.snapshot()));

      const stored = storedQuads(
        (section) => [...rig.rows.values()].filter((row) => row.section === section),
        'local',
      );
      expect([...stored].map(showQuad).sort()).toEqual(
        [...rig.facts(), ...rig.facts(rg.gateway), ...rig.facts(rg.latest)].sort(),
      );
    });
    fc.assert(property, search(40));
  },
);
