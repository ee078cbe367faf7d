/** Terms as Turtle and N-Triples write them, with nothing in them that a terminal would obey. */
import { terminalText } from '../../model/terminal-text.js';
import { xsd } from '../../rdf/namespaces.js';
import type { Term } from '../../rdf/term.js';

const BARE: Readonly<Record<string, RegExp>> = {
  [xsd.integer]: /^[+-]?\d+$/,
  [xsd.decimal]: /^[+-]?\d*\.\d+$/,
  [xsd.double]: /^[+-]?(\d+\.?\d*|\.\d+)e[+-]?\d+$/i,
  [xsd.boolean]: /^(true|false)$/,
};

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

export const iriText = (iri: string) => `<${terminalText(iri.replace(/[\p{Cc} <>"{}|^`\\]/gu, escaped))}>`;

/** Any label becomes one that Turtle allows, and no two become the same. */
export const blankLabel = ({ value }: Term) =>
  value.replace(/[^\w]|Z/g, (character) => `Z${character.charCodeAt(0).toString(16)}Z`);

/** As N-Triples, unless `writeIri` shortens. */
export function termText(term: Term, writeIri = iriText): string {
  if (term.kind === 'iri') return writeIri(term.value);
  if (term.kind === 'blank') return `_:${blankLabel(term)}`;
  const text = terminalText(JSON.stringify(term.value));
  if (term.language) return `${text}@${terminalText(term.language)}`;
  return term.datatype === xsd.string ? text : `${text}^^${writeIri(term.datatype)}`;
}

/** Also writes a number or a boolean bare, where that reads back as the same term. */
export const turtleText = (term: Term, writeIri = iriText): string =>
  BARE[term.datatype]?.test(term.value) ? term.value : termText(term, writeIri);

/** Writes IRIs with these prefixes, and tells `used` of each that it takes. */
export function shortener(prefixes: Readonly<Record<string, string>>, used?: Set<string>) {
  const entries = Object.entries(prefixes);
  return (iri: string): string => {
    for (const [prefix, namespace] of entries) {
      const local = iri.slice(namespace.length);
      if (!iri.startsWith(namespace) || !/^\w([\w.-]*[\w-])?$/.test(local)) continue;
      used?.add(prefix);
      return `${prefix}:${local}`;
    }
    return iriText(iri);
  };
}
