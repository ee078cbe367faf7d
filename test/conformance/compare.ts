import Big from 'big.js';
import { isomorphic } from 'rdf-isomorphic';
import type { QueryResult } from '../../src/engine/contract.js';
import { encodeTerm } from '../../src/rdf/codec.js';
import { xsd } from '../../src/rdf/namespaces.js';
import { toRdfjsQuad } from './rdfjs.js';
import { blank, DEFAULT_GRAPH, iri, literal, type Quad, type Row, type Term } from '../../src/rdf/term.js';

export interface Leeway {
  /** Variables whose numbers are computed, and so may be spelt in any way. All other terms must be exact. */
  readonly computed?: readonly string[];
  /** Variables whose values must come in the expected order. */
  readonly ordered?: readonly string[];
  readonly anyDuplicates?: boolean;
}

function byValue(term: Term | undefined): Term | undefined {
  if (!term || !/^[+-]?[\d.]+(e[+-]?\d+)?$/i.test(term.value)) return term;
  const { value, datatype } = term;
  if (datatype === xsd.double || datatype === xsd.float) return literal(String(Number(value)), datatype);
  const exact = datatype === xsd.decimal || datatype === xsd.integer;
  return exact ? literal(new Big(value.replace('+', '')).toFixed(), datatype) : term;
}

const rowText = (row: Row) =>
  row.map((term) => (!term ? '-' : term.kind === 'blank' ? '_' : encodeTerm(term))).join('  ');
const hasBlank = (row: Row) => row.some((term) => term?.kind === 'blank');
const distinct = <R extends Row>(rows: readonly R[]) => [
  ...new Map(rows.map((row) => [row.map((term) => term && encodeTerm(term)).join('\n'), row])).values(),
];

/** Compares bags of rows, up to a renaming of blank nodes. */
function bagDifference(actual: readonly Row[], expected: readonly Row[]): string | undefined {
  const surplus = new Map<string, number>();
  for (const [rows, weight] of [
    [actual, 1],
    [expected, -1],
  ] as const) {
    for (const text of rows.map(rowText)) surplus.set(text, (surplus.get(text) ?? 0) + weight);
  }
  const wrong = [...surplus].filter(([, count]) => count !== 0);
  if (wrong.length > 0) {
    const lines = wrong.map(
      ([text, count]) => `${count > 0 ? 'extra' : 'missing'} (${Math.abs(count)}): ${text}`,
    );
    return lines.slice(0, 8).join('\n');
  }
  const asGraph = (rows: readonly Row[]) =>
    rows
      .filter(hasBlank)
      .flatMap((row, index) =>
        row.flatMap((term, column) =>
          term ? [toRdfjsQuad([blank(`row ${index}`), iri(`urn:${column}`), term, DEFAULT_GRAPH])] : [],
        ),
      );
  return isomorphic(asGraph(actual), asGraph(expected))
    ? undefined
    : 'the blank nodes are shared differently';
}

export const datasetDifference = (actual: readonly Quad[], expected: readonly Quad[]) =>
  bagDifference(actual, distinct(expected));

/** What is wrong with `actual`, if anything. */
export function difference(
  actual: QueryResult,
  expected: QueryResult,
  leeway: Leeway = {},
): string | undefined {
  if (actual.kind === 'boolean' && expected.kind === 'boolean') {
    return actual.value === expected.value ? undefined : `expected ${expected.value}`;
  }
  if (actual.kind === 'graph' && expected.kind === 'graph')
    return datasetDifference(actual.quads, expected.quads);
  if (actual.kind !== 'bindings' || expected.kind !== 'bindings')
    return `expected ${expected.kind}, not ${actual.kind}`;
  if (actual.variables.toSorted().join() !== expected.variables.toSorted().join()) {
    return `expected the variables ${expected.variables.join()}, not ${actual.variables.join()}`;
  }
  const columns = ({ variables, rows }: typeof actual, names: readonly string[]) => {
    const picked = rows.map((row) =>
      names.map((name) =>
        (leeway.computed?.includes(name) ? byValue : (term?: Term) => term)(row[variables.indexOf(name)]),
      ),
    );
    return leeway.anyDuplicates ? distinct(picked) : picked;
  };
  const wrong = bagDifference(columns(actual, actual.variables), columns(expected, actual.variables));
  if (wrong) return wrong;
  const [order, wanted] = [actual, expected].map((result) =>
    columns(result, leeway.ordered ?? [])
      .map(rowText)
      .join('\n'),
  );
  return order === wanted ? undefined : `expected the order\n${wanted}\nbut found\n${order}`;
}
