import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { runQuery } from '../engine/one-off.js';
import { Problem } from '../model/problem.js';
import { decodeQuad } from '../rdf/codec.js';
import { standardPrefixes } from '../rdf/namespaces.js';
import { iri, type Quad } from '../rdf/term.js';
import { parseQuery } from '../sparql/syntax/parse.js';
import { readRdfFile } from '../config/data-files.js';
import type { QueryOutput, QueryRequest } from './request.js';
import { RESULT_FORMATS } from './results/formats.js';

async function readData(request: QueryRequest): Promise<{ quads: Quad[]; neverRun?: true }> {
  const { data, state, history, declared } = request;
  let quads: Quad[] = [];
  for (const file of data ?? []) quads = quads.concat(await readRdfFile(file, { scope: resolve(file) }));
  if (state === undefined) return { quads };
  const { StoreReader } = await import('../store/reader.js');
  const { historyQuads, workspaceOf } = await import('./stored-data.js');
  const reader = StoreReader.open(state);
  if (!reader) return { quads: declared?.map(decodeQuad) ?? quads, neverRun: true };
  try {
    if (!data) quads = workspaceOf(reader);
    return { quads: history ? quads.concat([...historyQuads(reader, history, quads)]) : quads };
  } finally {
    // Close it before the query runs: an open reader keeps the daemon's write-ahead log from being reused.
    reader.close();
  }
}

/** Parses, reads, evaluates and writes, in the calling thread and with no deadline. */
export async function answer(request: QueryRequest): Promise<QueryOutput> {
  const { file, base, limits, now, timezone, reasoning, terminal = false } = request;
  const prefixes = standardPrefixes(request.gateway);
  const parsed = parseQuery(request.text, { file, base, prefixes, nesting: limits.rule_nesting });
  const dataset = request.dataset && {
    defaultGraphs: request.dataset.defaultGraphs.map(iri),
    namedGraphs: request.dataset.namedGraphs.map(iri),
  };
  const query = dataset ? { ...parsed, dataset } : parsed;

  const givesGraph = query.kind === 'construct' || query.kind === 'describe';
  const format = request.formats.find((name) => givesGraph || RESULT_FORMATS[name].holds !== 'graphs');
  if (!format) {
    throw new Problem(
      `${request.formats.join(' or ')} holds only the graph of a CONSTRUCT or DESCRIBE; ask for table, json, xml, csv or tsv`,
    );
  }
  const { quads, neverRun = false } = await readData(request);
  const seed = randomUUID().slice(-12);
  const result = runQuery(query, quads, { now, seed, timezone, reasoning, rows: limits.rows });
  const mediaType =
    givesGraph && format === 'json' ? 'application/ld+json' : RESULT_FORMATS[format].mediaType;
  return { mediaType, neverRun, text: RESULT_FORMATS[format].write(result, { prefixes, terminal }) };
}
