import { writeNTriples, writeTurtle } from './graph.js';
import { writeJson } from './json.js';
import { writeCsv, writeTsv } from './separated.js';
import { writeTable } from './table.js';
import type { Writer } from './writer.js';
import { writeXml } from './xml.js';

interface FormatEntry {
  readonly holds: 'anything' | 'graphs';
  readonly mediaType: string;
  readonly write: Writer;
}

// prettier-ignore
export const RESULT_FORMATS = {
  table: { holds: 'anything', mediaType: 'text/plain', write: writeTable },
  json: { holds: 'anything', mediaType: 'application/sparql-results+json', write: writeJson },
  xml: { holds: 'anything', mediaType: 'application/sparql-results+xml', write: writeXml },
  csv: { holds: 'anything', mediaType: 'text/csv', write: writeCsv },
  tsv: { holds: 'anything', mediaType: 'text/tab-separated-values', write: writeTsv },
  turtle: { holds: 'graphs', mediaType: 'text/turtle', write: writeTurtle },
  ntriples: { holds: 'graphs', mediaType: 'application/n-triples', write: writeNTriples },
} as const satisfies Record<string, FormatEntry>;

export type ResultFormat = keyof typeof RESULT_FORMATS;
