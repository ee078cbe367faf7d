/** Reads expected results, with parsers that are not the product's wherever one exists. */
import { readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { Readable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import type * as Rdfjs from '@rdfjs/types';
import { Parser } from 'n3';
import { SparqlJsonParser } from 'sparqljson-parse';
import { SparqlXmlParser } from 'sparqlxml-parse';
import type { QueryResult } from '../../src/engine/contract.js';
import { readRdfFile } from '../../src/config/data-files.js';
import { fromRdfjsTerm } from '../../src/rdf/rdfjs.js';
import { resolveIri } from '../../src/rdf/resolve-iri.js';
import { iri } from '../../src/rdf/term.js';
import { Description } from './manifest.js';

/** SPARQL's XML or JSON results. */
export async function parseResults(
  text: string,
  syntax: 'xml' | 'json',
  base?: string,
): Promise<QueryResult> {
  const input = Readable.from([text]);
  const [xml, json] = [new SparqlXmlParser(), new SparqlJsonParser()];
  if (/<boolean>|"boolean"\s*:/.test(text)) {
    const value = await (syntax === 'xml'
      ? xml.parseXmlBooleanStream(input)
      : json.parseJsonBooleanStream(input));
    return { kind: 'boolean', value };
  }
  const stream = syntax === 'xml' ? xml.parseXmlResultsStream(input) : json.parseJsonResultsStream(input);
  let variables: string[] = [];
  const solutions: Record<string, Rdfjs.Term>[] = [];
  await new Promise((done, fail) => {
    stream.on('variables', (terms: Rdfjs.Variable[]) => (variables = terms.map(({ value }) => value)));
    stream
      .on('data', (solution) => solutions.push(solution))
      .on('end', done)
      .on('error', fail);
  });
  const term = (found: Rdfjs.Term | undefined) =>
    found?.termType === 'NamedNode'
      ? iri(resolveIri(found.value, base) ?? found.value)
      : found && fromRdfjsTerm(found);
  return {
    kind: 'bindings',
    variables,
    rows: solutions.map((row) => variables.map((name) => term(row[name]))),
  };
}

export function parseTsv(text: string): QueryResult {
  const [head, ...rows] = text
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => line.split('\t'));
  const term = (cell: string) =>
    cell
      ? fromRdfjsTerm(new Parser({ blankNodePrefix: 'b' }).parse(`<s> <p> ${cell} .`)[0]!.object)
      : undefined;
  return {
    kind: 'bindings',
    variables: head!.map((name) => name.slice(1)),
    rows: rows.map((row) => row.map(term)),
  };
}

/** A graph, or solutions written in the vocabulary of the SPARQL 1.0 suite. */
async function readRdfResult(path: string): Promise<QueryResult> {
  const quads = await readRdfFile(path);
  const set = quads.find(([, , object]) => object.value.endsWith('result-set#ResultSet'))?.[0];
  if (!set) return { kind: 'graph', quads };
  const graph = new Description(quads);
  const truth = graph.one(set, 'boolean');
  if (truth) return { kind: 'boolean', value: truth.value === 'true' };
  const variables = graph.all(set, 'resultVariable').map(({ value }) => value);
  const solutions = graph
    .all(set, 'solution')
    .toSorted(
      (a, b) => Number(graph.one(a, 'index')?.value ?? 0) - Number(graph.one(b, 'index')?.value ?? 0),
    );
  const rows = solutions.map((solution) =>
    variables.map((name) => {
      const binding = graph
        .all(solution, 'binding')
        .find((node) => graph.one(node, 'variable')?.value === name);
      return graph.one(binding, 'value');
    }),
  );
  return { kind: 'bindings', variables, rows };
}

export async function readExpected(path: string): Promise<QueryResult> {
  const [ending, text] = [extname(path), readFileSync(path, 'utf8')];
  if (ending === '.tsv') return parseTsv(text);
  if (ending !== '.srx' && ending !== '.srj') return readRdfResult(path);
  return parseResults(text, ending === '.srx' ? 'xml' : 'json', pathToFileURL(path).href);
}
