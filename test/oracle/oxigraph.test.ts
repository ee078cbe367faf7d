import fc from 'fast-check';
import { Parser } from 'n3';
import * as oxigraph from 'oxigraph';
import { expect, it } from 'vitest';
import { StandingQuery } from '../../src/engine/one-off.js';
import { toNQuads } from '../../src/rdf/nquads.js';
import { fromRdfjsQuad, fromRdfjsTerm } from '../../src/rdf/rdfjs.js';
import { parseQuery } from '../../src/sparql/syntax/parse.js';
import { difference } from '../conformance/compare.js';
import { ANCHORS, changes, forOxigraph, forUs, query, trig } from './generator.js';

/** `ORACLE_RUNS=50000 ORACLE_SEED=7 npx vitest run test/oracle` searches at length. */
const numRuns = Number(process.env.ORACLE_RUNS ?? 300);
const seed = Number(process.env.ORACLE_SEED ?? 1);

const quadsOf = (statements) => new Parser().parse(trig(statements)).map(fromRdfjsQuad);

function oracle(text, statements, ours) {
  const store = new oxigraph.Store();
  store.load(toNQuads(quadsOf(statements)), { format: 'application/n-quads' });
  const found = store.query(forOxigraph(text));
  store.free();
  if (ours.kind === 'boolean') return { kind: 'boolean', value: found };
  if (ours.kind === 'graph') return { kind: 'graph', quads: found.map(fromRdfjsQuad) };
  const variables = [...new Set([...ours.variables, ...found.flatMap((row) => [...row.keys()])])];
  const rows = found.map((row) => variables.map((name) => row.get(name) && fromRdfjsTerm(row.get(name))));
  return { kind: 'bindings', variables, rows };
}

it(
  'agrees with Oxigraph after every change, and ends as empty as it began',
  { timeout: 120_000 + numRuns * 200 },
  () => {
    let [checks, answered] = [0, 0];
    const property = fc.property(query, changes, (text, steps) => {
      const parsed = parseQuery(forUs(text), { file: 'generated', prefixes: {} });
      const standing = new StandingQuery(parsed, { now: 0, seed: 'oracle', timezone: 'UTC' });
      standing.change([], quadsOf(ANCHORS));
      const startingSize = standing.size;
      const held = new Set<string>();
      for (const { deletes, inserts } of steps) {
        const gone = deletes.flatMap((index) => [...held][index % held.size] ?? []);
        for (const each of gone) held.delete(each);
        for (const each of inserts) held.add(each);
        standing.change(quadsOf(gone), quadsOf(inserts));
        const ours = standing.result();
        const wrong = difference(ours, oracle(text, [...ANCHORS, ...held], ours), {
          computed: ours.variables,
        });
        if (wrong)
          throw new Error(`${forUs(text)}\non ${[...held].join(' ')}\n${ours.variables ?? ''}\n${wrong}`);
        checks++;
        if (ours.value || (ours.rows ?? ours.quads)?.length > 0) answered++;
      }
      standing.change(quadsOf([...held]), []);
      expect(standing.size, forUs(text)).toBe(startingSize);
    });
    fc.assert(property, { seed, numRuns, includeErrorInReport: true });
    // Agreeing on empty results would prove little.
    expect(answered / checks).toBeGreaterThan(0.3);
  },
);

it('counts equal solutions once under COUNT(DISTINCT *)', () => {
  const text = 'SELECT (COUNT(DISTINCT *) AS ?n) { { ?x :p [] } UNION { ?x :q [] } }';
  const statements = [':a :p 1, 2 .', ':a :q 3 .', ':b :q 4 .'];
  const parsed = parseQuery(forUs(text), { file: 'generated', prefixes: {} });
  const standing = new StandingQuery(parsed, { now: 0, seed: 'oracle', timezone: 'UTC' });
  standing.change([], quadsOf(statements));
  expect(standing.result().rows[0][0].value).toBe('2');
});
