import fc from 'fast-check';
import { expect, it } from 'vitest';
import { observationQuads } from '../../src/rdf/lift.js';
import { iri } from '../../src/rdf/term.js';
import { Rig, search, SEARCH_TIMEOUT } from '../support/engine.js';

const part = fc.constantFrom(
  'a sosa:Observation',
  'a ?type',
  'sosa:madeBySensor ?d',
  'sosa:madeBySensor dev:a',
  'sosa:observedProperty prop:t',
  'sosa:hasSimpleResult ?v',
  'sosa:hasSimpleResult "1"^^xsd:double',
  'sosa:hasSimpleResult ?d',
  'qudt:ucumCode ?u',
  'sosa:resultTime "1970-01-01T00:00:02.000Z"^^xsd:dateTime',
  ':flagged ?f',
  '?p ?x',
);
const star = fc.array(part, { minLength: 1, maxLength: 4 }).map((parts) => `?o ${parts.join(' ; ')}`);
const edit = fc.constantFrom(
  'INSERT { ?o :flagged true } WHERE { ?o sosa:madeBySensor dev:a }',
  'INSERT { ?o sosa:hasSimpleResult 7 } WHERE { ?o sosa:madeBySensor dev:b }',
  'DELETE WHERE { ?o qudt:ucumCode ?u }',
);
const reading = fc.record({
  device: fc.constantFrom('a', 'b'),
  value: fc.constantFrom(1, 2, 'on'),
  unit: fc.constantFrom('Cel', undefined),
});

it('matches a reading held as one row just as it does the same triples sent as RDF', SEARCH_TIMEOUT, () => {
  let reported = 0;
  const property = fc.property(
    fc.array(star, { minLength: 1, maxLength: 3 }),
    fc.array(fc.oneof(reading, reading, edit), { minLength: 4 }),
    (stars, steps) => {
      const rules = stars
        .map(
          (where) =>
            `# @emit changes\nSELECT ?type ?d ?v ?u ?f ?p { ${where} FILTER NOT EXISTS { ?o rg:name ?n } }`,
        )
        .join(';\n');
      const asRows = new Rig({ rules });
      // Each device has a source of its own, so that `keep: latest` replaces the same triples.
      const asTriples = new Rig({ rules, streams: { a: { keep: 'latest' }, b: { keep: 'latest' } } });
      steps.forEach((step, at) => {
        if (typeof step === 'string') for (const rig of [asRows, asTriples]) rig.update(at, step);
        else {
          const time = at * 1000;
          const quads = observationQuads(iri(`urn:x:o${at}`), { ...step, property: 't', time }, 'local');
          asRows.read(at, step.device, 't', step.value, { unit: step.unit });
          asTriples.engine.ingest({ source: step.device, time, quads }, time);
        }
        const events = asRows.events().sort();
        expect(events).toEqual(asTriples.events().sort());
        reported += events.length;
      });
    },
  );
  fc.assert(property, search(150));
  expect(reported).toBeGreaterThan(search(150).numRuns);
});
