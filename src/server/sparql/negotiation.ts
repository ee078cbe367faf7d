import type { ResultFormat } from '../../query/results/formats.js';
import { preferences } from '../request.js';

/** In our own order of preference. */
const OFFERS: readonly (readonly [type: string, format: ResultFormat])[] = [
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
];
const FOR_GRAPHS = ['text/turtle', 'application/n-triples', 'application/ld+json'];

export const OFFERED = OFFERS.map(([type]) => type).join(', ');

/**
 * Which formats a request accepts. The form of its query is not known before it is parsed, in another thread, so
 * `formats` is an order for any form, and `typeOf` then tells whether the outcome will do.
 */
export function negotiate(accept: string | undefined) {
  const ranges = preferences(accept?.trim() || '*/*');
  const weight = (type: string) => {
    const names = [type, type.replace(/\/.*/, '/*'), '*/*'];
    const range = names.map((name) => ranges.find((one) => one.name === name)).find(Boolean);
    // Of two with one `q`, a type that is named wins over one that a wildcard lets in.
    return range?.q ? range.q - names.indexOf(range.name) * 1e-6 : 0;
  };
  const accepted = OFFERS.filter(([type]) => weight(type) > 0).sort(([a], [b]) => weight(b) - weight(a));
  const forGraphs = accepted.filter(([type]) => FOR_GRAPHS.includes(type));
  const forRows = accepted.filter(([type]) => !FOR_GRAPHS.includes(type));
  // The first format that can hold the result is taken, and one for rows can hold a graph too, as a table.
  const first = forGraphs[0] ? [forGraphs[0]] : [];
  const order = first[0]?.[1] === 'json' && forRows[0]?.[1] !== 'json' ? [forRows, first] : [first, forRows];
  return {
    any: accepted.length > 0,
    formats: [...order.flat().map(([, format]) => format), 'json' as const],
    /** The Content-Type for an answer that was written as `written`, unless that is not accepted. */
    typeOf(written: string): string | undefined {
      const general = written.replace(/\/.*\+/, '/');
      return [written, general].find((type) => weight(type) > 0);
    },
  };
}
