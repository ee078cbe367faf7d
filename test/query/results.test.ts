import { join } from 'node:path';
import { parse as parseCsv } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readRdfFile } from '../../src/config/data-files.js';
import { RESULT_FORMATS } from '../../src/query/results/formats.js';
import { standardPrefixes, xsd } from '../../src/rdf/namespaces.js';
import { blank, DEFAULT_GRAPH, iri, languageLiteral, literal } from '../../src/rdf/term.js';
import { deviceIri, rdf, sosa } from '../../src/rdf/vocabulary.js';
import { difference } from '../conformance/compare.js';
import { parseResults, parseTsv } from '../conformance/expected.js';
import { folderWith, writeFiles } from '../support/daemon.js';

const write = (format, result, terminal = false) =>
  RESULT_FORMATS[format].write(result, { prefixes: standardPrefixes('local'), terminal });
const column = (...terms) => ({ kind: 'bindings', variables: ['v'], rows: terms.map((term) => [term]) });

const text = fc.string({ unit: fc.constantFrom(...'a1 "\'\\<>&,;\n\r\t\u0085\u009b\u202e\u2028é🌡') });
const term = fc.oneof(
  text.map((value) => literal(value)),
  text.map((value) => languageLiteral(value, 'de')),
  fc.constantFrom(blank('b.1'), blank('2'), iri('urn:x:a&b'), deviceIri('local', 'a/b.'), sosa.Sensor),
  fc.constantFrom(
    literal('04', xsd.integer),
    literal('4.2', xsd.double),
    literal('1', xsd.boolean),
    literal('x', 'urn:x:t'),
  ),
);

it('writes solutions that other parsers read back the same', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.tuple(term, fc.option(term, { nil: undefined }))),
    async (rows) => {
      const result = { kind: 'bindings', variables: ['a', 'b'], rows };
      for (const syntax of ['json', 'xml']) {
        expect(difference(await parseResults(write(syntax, result), syntax), result), syntax).toBeUndefined();
      }
      expect(difference(parseTsv(write('tsv', result)), result)).toBeUndefined();
      const values = (cells) =>
        cells.map((cell) => (cell?.kind === 'blank' ? expect.stringMatching(/^_:/) : (cell?.value ?? '')));
      expect(parseCsv(write('csv', result))).toEqual([['a', 'b'], ...rows.map(values)]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

it('writes graphs that read back the same', async () => {
  const folder = folderWith();
  const quad = fc.tuple(
    fc.constantFrom(blank('2'), sosa.Sensor),
    fc.constantFrom(rdf.type, iri('urn:x:p')),
    term,
    fc.constant(DEFAULT_GRAPH),
  );
  const quads = fc.uniqueArray(quad, { selector: (terms) => JSON.stringify(terms) });
  const property = fc.asyncProperty(quads, async (quads) => {
    const result = { kind: 'graph', quads };
    for (const [format, name] of Object.entries({ turtle: 'a.ttl', ntriples: 'a.nt', json: 'a.jsonld' })) {
      writeFiles(folder, { [name]: write(format, result) });
      expect(
        difference({ kind: 'graph', quads: await readRdfFile(join(folder, name)) }, result),
        format,
      ).toBeUndefined();
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

it.each(Object.keys(RESULT_FORMATS))('sends a terminal no control character in %s', (format) => {
  const hostile = 'a\u001b[2J\u0007\u009b\u202e\b';
  const quads = [literal(hostile), iri(hostile), blank(hostile), literal('1', hostile)].map((object) => [
    rdf.nil,
    rdf.value,
    object,
    DEFAULT_GRAPH,
  ]);
  expect(write(format, { kind: 'graph', quads }, true).replace(/\r?\n|\t/g, '')).not.toMatch(
    /[\p{Cc}\p{Bidi_Control}]/u,
  );
});

it('keeps a spreadsheet from running text, and leaves numbers alone', () => {
  const cells = column(literal('=1+1'), literal('@a'), literal('-2+3'), literal('-4.5', xsd.double));
  expect(write('csv', cells)).toBe("v\r\n'=1+1\r\n'@a\r\n'-2+3\r\n-4.5\r\n");
});

it('aligns a table, with short IRIs and plain values', () => {
  const rows = [
    [deviceIri('local', 'fridge1'), literal('4.2', xsd.double), languageLiteral('kühl', 'de')],
    [literal('冷蔵庫'), undefined, literal('a\nb')],
  ];
  expect(write('table', { kind: 'bindings', variables: ['device', 'v', 'note'], rows }).split('\n')).toEqual([
    'device       v    note',
    '-----------  ---  ---------',
    'dev:fridge1  4.2  "kühl"@de',
    '冷蔵庫            a\\nb',
    '',
  ]);
});
