/** Terms as Turtle and N-Triples write them, with nothing in them that a terminal would obey. */
import { terminalText } from '../../model/terminal-text.js';
import { xsd } from '../../rdf/namespaces.js';
import { termText } from '../../rdf/nquads.js';
import type { Term } from '../../rdf/term.js';

type WriteIri = (iri: string) => string;

const BARE: Readonly<Record<string, RegExp>> = {
  [xsd.integer]: /^[+-]?\d+$/,
  [xsd.decimal]: /^[+-]?\d*\.\d+$/,
  [xsd.double]: /^[+-]?(\d+\.?\d*|\.\d+)e[+-]?\d+$/i,
  [xsd.boolean]: /^(true|false)$/,
};

export const blankLabel = (term: Term) => termText(term).slice('_:'.length);

export const fullText = (term: Term, writeIri?: WriteIri) => terminalText(termText(term, writeIri));

/** Writes a number or a boolean bare, where that reads back as the same term. */
export const turtleText = (term: Term, writeIri?: WriteIri): string =>
  BARE[term.datatype]?.test(term.value) ? term.value : fullText(term, writeIri);
