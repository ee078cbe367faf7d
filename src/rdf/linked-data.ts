import { xsd } from './namespaces.js';
import type { Term } from './term.js';

/** A term in expanded JSON-LD. `label` replaces a blank node's own label. */
export function linkedValue(
  { kind, value, language, datatype }: Term,
  label = value,
): Record<string, string> {
  if (kind !== 'literal') return { '@id': kind === 'iri' ? value : `_:${label}` };
  if (language) return { '@value': value, '@language': language };
  return { '@value': value, ...(datatype !== xsd.string && { '@type': datatype }) };
}
