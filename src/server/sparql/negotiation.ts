import Negotiator from 'negotiator';
import type { ResultFormat } from '../../query/results/formats.js';

/** The format for each media type. Of the types that a wildcard accepts, the earliest here is preferred. */
const FORMATS = new Map<string, ResultFormat>([
  ['text/turtle', 'turtle'],
  ['application/n-triples', 'ntriples'],
  ['application/sparql-results+json', 'json'],
  ['application/ld+json', 'json'],
  ['application/json', 'json'],
  ['application/sparql-results+xml', 'xml'],
  ['application/xml', 'xml'],
  ['text/csv', 'csv'],
  ['text/tab-separated-values', 'tsv'],
  ['text/plain', 'table'],
]);
const FOR_GRAPHS = ['text/turtle', 'application/n-triples', 'application/ld+json'];

export const OFFERED = [...FORMATS.keys()].join(', ');

/**
 * Finds the formats that a request accepts. Whether its query gives rows or a graph is not known until another thread
 * parses it. So `formats` is an order of preference that suits both, and `typeOf` checks the answer afterwards.
 */
export function negotiate(accept: string | undefined) {
  // Negotiator would take `text/csv; charset=utf-8` for another type than `text/csv`, so only `q` is left in.
  const headers = { accept: accept?.replace(/;(?!\s*q\s*=)[^;,]*/gi, '').trim() || '*/*' };
  const accepted = new Negotiator({ headers }).mediaTypes([...FORMATS.keys()]);
  const graphType = accepted.find((type) => FOR_GRAPHS.includes(type));
  const forGraphs = graphType ? [FORMATS.get(graphType)!] : [];
  const forRows = accepted.filter((type) => !FOR_GRAPHS.includes(type)).map((type) => FORMATS.get(type)!);
  // The first format that can hold the result is used. A format for rows can hold a graph too, as a table, so the one
  // for graphs goes first. JSON-LD is the exception: its format `json` would also take the rows.
  const rowsFirst = forGraphs[0] === 'json' && forRows[0] !== 'json';
  return {
    any: accepted.length > 0,
    formats: [...(rowsFirst ? [...forRows, ...forGraphs] : [...forGraphs, ...forRows]), 'json' as const],
    /** The Content-Type for an answer of the type `written`, or `undefined` if the client does not accept it. */
    typeOf(written: string): string | undefined {
      const general = written.replace(/\/.*\+/, '/');
      return [written, general].find((type) => accepted.includes(type));
    },
  };
}
