/** Runs one test. Each function gives what is wrong, or `undefined`. */
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parse as parseCsv } from 'csv-parse/sync';
import fc from 'fast-check';
import type { QueryResult } from '../../src/engine/contract.js';
import { Engine } from '../../src/engine/engine.js';
import { engineLimits } from '../../src/engine/limits.js';
import { runQuery, StandingQuery } from '../../src/engine/one-off.js';
import { defaultLimits } from '../../src/model/limit.js';
import { Problem } from '../../src/model/problem.js';
import { readRdfFile, resolveLoads } from '../../src/config/data-files.js';
import { RESULT_FORMATS } from '../../src/query/results/formats.js';
import { RG } from '../../src/rdf/namespaces.js';
import { blank, iri, literal, type Quad } from '../../src/rdf/term.js';
import type { Query } from '../../src/sparql/algebra.js';
import { parseQuery, parseUpdate } from '../../src/sparql/syntax/parse.js';
import { datasetDifference, difference, type Leeway } from './compare.js';
import { RESPELT } from './excused.js';
import { parseResults, parseTsv, readExpected } from './expected.js';
import type { GraphFile, Test } from './manifest.js';

type Verdict = Promise<string | undefined>;

const OPTIONS = { now: Date.UTC(2026, 2, 10), seed: 'w3c', timezone: 'UTC' };

const read = <Result>(
  parse: (text: string, options: Parameters<typeof parseQuery>[1]) => Result,
  file: string,
) => parse(readFileSync(file, 'utf8'), { file, prefixes: {}, base: pathToFileURL(file).href });

async function load(files: readonly GraphFile[]): Promise<Quad[]> {
  const graphs = files.map(async ({ path, graph }) => {
    const quads = await readRdfFile(path, { scope: `${path} ${graph}` });
    return quads.map(([s, p, o, g]): Quad => [s, p, o, graph === undefined ? g : iri(graph)]);
  });
  return (await Promise.all(graphs)).flat();
}

function shuffled<Item>(items: readonly Item[], seed: number): Item[] {
  return fc.sample(fc.shuffledSubarray([...items], { minLength: items.length }), { seed, numRuns: 1 })[0]!;
}

export async function syntaxTest({ type, operation }: Test): Verdict {
  const valid = type.startsWith('Positive');
  try {
    read<unknown>(operation.endsWith('.ru') ? parseUpdate : parseQuery, operation);
  } catch (error) {
    if (!(error instanceof Problem) || !error.at) throw error;
    return valid ? error.message : undefined;
  }
  return valid ? undefined : 'it was accepted';
}

function leewayOf(test: Test, { pattern }: Query): Leeway {
  const text = readFileSync(test.operation, 'utf8');
  const keys = pattern.order.map(({ expression }) => (expression.kind === 'variable' ? expression.name : ''));
  return {
    computed: Array.from(text.matchAll(/\bAS\s*\?(\w+)/gi), ([, name]) => name!).concat(
      RESPELT[test.id] ?? [],
    ),
    // Rows that tie may come in any order, which can be allowed for where the keys are in the result.
    ordered: keys.every((key) => pattern.variables.includes(key)) ? keys : pattern.variables,
    anyDuplicates: test.lax,
  };
}

function fromCsv(text: string): QueryResult {
  const [variables, ...rows] = parseCsv(text);
  const term = (cell: string) => (cell.startsWith('_:') ? blank(cell) : literal(cell));
  return { kind: 'bindings', variables: variables!, rows: rows.map((row) => row.map(term)) };
}

/** Where the expected result is in a format that we write, ours goes through that writer and is read back. */
async function judge(result: QueryResult, file: string, leeway: Leeway): Verdict {
  const written = (format: keyof typeof RESULT_FORMATS) =>
    RESULT_FORMATS[format].write(result, { prefixes: {}, terminal: false });
  if (file.endsWith('.csv'))
    return difference(fromCsv(written('csv')), fromCsv(readFileSync(file, 'utf8')), leeway);
  const expected = await readExpected(file);
  if (file.endsWith('.tsv')) return difference(parseTsv(written('tsv')), expected, leeway);
  const syntax = file.endsWith('.srx') ? 'xml' : file.endsWith('.srj') ? 'json' : undefined;
  return difference(syntax ? await parseResults(written(syntax), syntax) : result, expected, leeway);
}

export async function queryTest(test: Test): Verdict {
  const query = read(parseQuery, test.operation);
  // FROM names graphs of the workspace, so the files that it names are loaded as such.
  const named = [...(query.dataset?.defaultGraphs ?? []), ...(query.dataset?.namedGraphs ?? [])].map(
    ({ value }) => ({ path: fileURLToPath(value), graph: value }),
  );
  const quads = await load([...test.data, ...named]);
  const options = { ...OPTIONS, reasoning: test.regimes.length > 0 ? 'rdfs' : 'none' } as const;
  const wrongWith = (result: QueryResult) => judge(result, test.resultFile!, leewayOf(test, query));

  const whole = await wrongWith(runQuery(query, quads, options));
  if (whole) return `loaded whole: ${whole}`;

  const standing = new StandingQuery(query, options);
  standing.change([], []);
  const emptySize = standing.size;
  for (const quad of shuffled(quads, 1)) standing.change([], [quad]);
  const half = shuffled(quads, 2).slice(quads.length / 2);
  for (const quad of half) standing.change([quad], []);
  for (const quad of shuffled(half, 3)) standing.change([], [quad]);
  const partly = await wrongWith(standing.result());
  if (partly) return `with half retracted and put back: ${partly}`;

  for (const quad of shuffled(quads, 4)) standing.change([quad], []);
  if (standing.size !== emptySize)
    return `with all retracted, ${standing.size} rows are held, not ${emptySize}`;
  for (const quad of shuffled(quads, 5)) standing.change([], [quad]);
  const again = await wrongWith(standing.result());
  return again && `with all retracted and put back: ${again}`;
}

export async function updateTest(test: Test): Verdict {
  const request = await resolveLoads(read(parseUpdate, test.operation), dirname(test.operation));
  const [before, after] = [await load(test.data), await load(test.resultData)];
  const growing = shuffled(before, 1).map((_, index, all) => all.slice(0, index + 1));
  const histories = {
    'loaded whole': [before],
    'retracted and put back': [[], ...growing, ...growing.toReversed(), [], shuffled(before, 2)],
  };
  for (const [name, [first, ...later]] of Object.entries(histories)) {
    const engine = new Engine({ ...OPTIONS, gateway: 'w3c', limits: defaultLimits(engineLimits) }, () => []);
    const program = { rules: [], devices: [], streams: new Map(), reasoning: 'none' } as const;
    engine.start({ ...program, facts: first! }, OPTIONS.now);
    for (const facts of later) engine.reload({ ...program, facts }, OPTIONS.now);
    const outcome = engine.update(request, OPTIONS.now);
    const quads = [...engine.quads()].filter(([, , , graph]) => !graph.value.startsWith(RG));
    const wrong = outcome.accepted ? datasetDifference(quads, after) : outcome.reason;
    if (wrong) return `${name}: ${wrong}`;
  }
  return undefined;
}
