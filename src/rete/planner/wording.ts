/** Algebra as text: for people, in plans and warnings, and as the keys by which nodes are shared. */
import { encodeTerm } from '../../rdf/codec.js';
import { standardPrefixes, xsd } from '../../rdf/namespaces.js';
import type { Term } from '../../rdf/term.js';
import type { Expression } from '../../sparql/algebra.js';

const PREFIXES = Object.entries(standardPrefixes('local')).sort(([, a], [, b]) => b.length - a.length);
const BARE_DATATYPES: readonly string[] = [xsd.integer, xsd.decimal, xsd.double, xsd.boolean];

function showIri(iri: string): string {
  const prefix = PREFIXES.find(([, namespace]) => iri.startsWith(namespace));
  const local = prefix ? iri.slice(prefix[1].length) : '';
  return prefix && !local.includes(':') ? `${prefix[0]}:${local}` : `<${iri}>`;
}

export function showTerm({ kind, value, datatype, language }: Term): string {
  if (kind === 'iri') return showIri(value);
  if (kind === 'blank') return `_:${value}`;
  if (BARE_DATATYPES.includes(datatype)) return value;
  const suffix = language ? `@${language}` : datatype === xsd.string ? '' : `^^${showIri(datatype)}`;
  return JSON.stringify(value) + suffix;
}

export const showName = (name: string): string => (/^(_:|#)/.test(name) ? name : `?${name}`);
export const showNames = (names: readonly string[]): string => names.map(showName).join(' ');

export function show(expression: Expression): string {
  if (expression.kind === 'variable') return showName(expression.name);
  if (expression.kind === 'exists') return `${expression.negated ? 'NOT ' : ''}EXISTS {…}`;
  if (expression.kind !== 'call') return showTerm(expression);
  const { name, args } = expression;
  if (/^\W/.test(name) && args.length > 1) return `(${args.map(show).join(` ${name} `)})`;
  return `${name.includes(':') ? showIri(name) : name.toUpperCase()}(${args.map(show).join(', ')})`;
}

/** Gives the same text for expressions that compute the same from the same slots, whatever their variables' names. */
export function expressionKey(expression: Expression, slotOf: (name: string) => number | undefined): string {
  if (expression.kind === 'variable') return `$${slotOf(expression.name)}`;
  if (expression.kind === 'exists')
    throw new Error('EXISTS must be planned before its expression is compiled');
  if (expression.kind !== 'call') return JSON.stringify(encodeTerm(expression));
  const args = expression.args.map((arg) => expressionKey(arg, slotOf));
  return `${JSON.stringify([expression.name, expression.base])}(${args.join()})`;
}
