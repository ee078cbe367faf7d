import fc from 'fast-check';
import { expect, it } from 'vitest';
import { StandingQuery } from '../../src/engine/one-off.js';
import { quadsOf, Rig, rulesOf, search, SEARCH_TIMEOUT, showQuad } from '../support/engine.js';

const SCHEMA = [
  'rdfs:subClassOf',
  'rdfs:subPropertyOf',
  'rdfs:domain',
  'rdfs:range',
  'owl:inverseOf',
  'owl:sameAs',
];

/** All that follows from some triples, found by trying every pair until nothing is new. */
function closure(triples) {
  const known = new Map(triples.map((triple) => [triple.join(' '), triple]));
  for (let size = -1; size < known.size;) {
    size = known.size;
    const conclude = (...triple) => known.set(triple.join(' '), triple);
    for (const [a, link, b] of [...known.values()]) {
      for (const [s, p, o] of [...known.values()]) {
        if (link === 'rdfs:subClassOf' && p === 'rdf:type' && o === a) conclude(s, p, b);
        if (/^rdfs:sub/.test(link) && p === link && s === b) conclude(a, link, o);
        if (link === 'rdfs:subPropertyOf' && p === a) conclude(s, b, o);
        if (link === 'rdfs:domain' && p === a) conclude(s, 'rdf:type', b);
        if (link === 'rdfs:range' && p === a) conclude(o, 'rdf:type', b);
        if (link === 'owl:inverseOf' && (p === a || p === b)) conclude(o, p === a ? b : a, s);
        if (link !== 'owl:sameAs') continue;
        conclude(b, link, a);
        [s, p, o].forEach((term, index, triple) => term === a && conclude(...triple.with(index, b)));
      }
    }
  }
  return [...known.keys()].map((triple) => triple.replace(/(^| ):/g, '$1')).sort();
}

const name = fc.constantFrom(':a', ':b', ':c', ':d');
const triple = fc.tuple(name, fc.oneof(fc.constantFrom(...SCHEMA, 'rdf:type'), name), name);
const step = fc.record({
  deletes: fc.array(fc.nat(), { maxLength: 2 }),
  inserts: fc.array(triple, { maxLength: 2 }),
});
const parsed = (triples) => quadsOf(triples.map((each) => `${each.join(' ')} .`).join('\n'));

it(
  'holds just what follows after every change, cycles included, and nothing once all has gone',
  SEARCH_TIMEOUT,
  () => {
    const [{ operation }] = rulesOf('CONSTRUCT WHERE { ?s ?p ?o }');
    const property = fc.property(fc.array(step, { minLength: 4, maxLength: 8 }), (steps) => {
      const everything = new StandingQuery(operation, {
        now: 0,
        seed: 's',
        timezone: 'UTC',
        reasoning: 'rdfs',
      });
      let held = [];
      for (const { deletes, inserts } of steps) {
        const gone = held.length > 3 ? deletes.map((index) => held[index % held.length]) : [];
        held = [...held.filter((each) => !gone.some((other) => `${other}` === `${each}`)), ...inserts];
        everything.change(parsed(gone), parsed(inserts));
        expect(everything.result().quads.map(showQuad).sort()).toEqual(closure(held));
      }
      everything.change(parsed(held), []);
      expect(everything.size).toBe(0);
    });
    fc.assert(property, search(100));
  },
);

it('lets rules see what follows from a firing before the next one, and makes no literal a subject', () => {
  const rig = new Rig({
    reasoning: 'rdfs',
    facts: ':Leak rdfs:subClassOf :Fault . :litres rdfs:range :Amount .',
    rules: `INSERT { ?pipe a :Leak } WHERE { ?pipe :litres ?n } ;
      # @name typed
      SELECT ?thing ?type WHERE { ?thing a ?type }`,
  });
  rig.send(1, ':main :litres 5 .');
  expect(rig.events()).toEqual(['1 typed thing=main type=Fault', '1 typed thing=main type=Leak']);
});
