/** Terms and quads as compact text, for the disk and for threads. It is a stored format: extend it, never change it. */
import { XSD, xsd } from './namespaces.js';
import { blank, DEFAULT_GRAPH, languageLiteral, literal, sharedIri, type Quad, type Term } from './term.js';

const USUAL_TAGS = new Map<string, string>(
  Object.entries(xsd).map(([name, datatype]) => [datatype, name === 'string' ? '"' : `#${name} `]),
);

/** `<iri`, `_label`, `"text`, `@language text`, `#xsdType text` or `^datatype text`. */
export function encodeTerm({ kind, value, datatype, language }: Term): string {
  if (kind === 'iri') return `<${value}`;
  if (kind === 'blank') return `_${value}`;
  if (language) return `@${language} ${value}`;
  const tag = USUAL_TAGS.get(datatype);
  if (tag) return tag + value;
  if (datatype.includes(' ')) return `[${JSON.stringify([datatype, value])}`;
  return datatype.startsWith(XSD) ? `#${datatype.slice(XSD.length)} ${value}` : `^${datatype} ${value}`;
}

export function decodeTerm(text: string): Term {
  if (text[0] === '<') return sharedIri(text.slice(1));
  if (text[0] === '_') return blank(text.slice(1));
  if (text[0] === '"') return literal(text.slice(1));
  if (text[0] === '[') {
    const [datatype, value] = JSON.parse(text.slice(1)) as [string, string];
    return literal(value, datatype);
  }
  const space = text.indexOf(' ');
  const [tag, value] = [text.slice(1, space), text.slice(space + 1)];
  if (text[0] === '@') return languageLiteral(value, tag);
  return literal(value, sharedIri(text[0] === '#' ? XSD + tag : tag).value);
}

/** Three terms for a quad of the default graph, else four. */
export type QuadParts = [string, string, string, string?];

export function quadParts([subject, predicate, object, graph]: Quad): QuadParts {
  const parts: QuadParts = [encodeTerm(subject), encodeTerm(predicate), encodeTerm(object)];
  if (graph.value !== '') parts.push(encodeTerm(graph));
  return parts;
}

export function quadFromParts([subject, predicate, object, graph]: QuadParts): Quad {
  return [
    decodeTerm(subject),
    decodeTerm(predicate),
    decodeTerm(object),
    graph ? decodeTerm(graph) : DEFAULT_GRAPH,
  ];
}

export const encodeQuad = (quad: Quad): string => JSON.stringify(quadParts(quad));
export const decodeQuad = (text: string): Quad => quadFromParts(JSON.parse(text) as QuadParts);
