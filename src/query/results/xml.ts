/** SPARQL Query Results XML. */
import { xsd } from '../../rdf/namespaces.js';
import type { Term } from '../../rdf/term.js';
import { blankLabel } from './term-text.js';
import { lines, tabular, type Writer } from './writer.js';

const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** XML 1.0 has no way to write most control characters, so those become U+FFFD. */
function escape(text: string): string {
  return text.replace(/[&<>"\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\uFFFE\uFFFF]/gu, (character) => {
    const code = character.charCodeAt(0);
    const writable = '\t\n\r'.includes(character) || (code >= 0x20 && code < 0xfffe);
    return ENTITIES[character] ?? (writable ? `&#${code};` : '\uFFFD');
  });
}

function element(term: Term): string {
  const { kind, value, language, datatype } = term;
  if (kind === 'iri') return `<uri>${escape(value)}</uri>`;
  if (kind === 'blank') return `<bnode>${blankLabel(term)}</bnode>`;
  const typed = datatype === xsd.string ? '' : ` datatype="${escape(datatype)}"`;
  return `<literal${language ? ` xml:lang="${escape(language)}"` : typed}>${escape(value)}</literal>`;
}

function body(table: ReturnType<typeof tabular>): string[] {
  if (table.kind === 'boolean') return ['  <head/>', `  <boolean>${table.value}</boolean>`];
  const names = table.variables.map(escape);
  const bindings = (row: readonly (Term | undefined)[]) =>
    names.map((name, column) =>
      row[column] ? `<binding name="${name}">${element(row[column])}</binding>` : '',
    );
  return [
    `  <head>${names.map((name) => `<variable name="${name}"/>`).join('')}</head>`,
    '  <results>',
    ...table.rows.map((row) => `    <result>${bindings(row).join('')}</result>`),
    '  </results>',
  ];
}

export const writeXml: Writer = (result) =>
  lines([
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<sparql xmlns="http://www.w3.org/2005/sparql-results#">',
    ...body(tabular(result)),
    '</sparql>',
  ]);
