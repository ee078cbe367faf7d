/** Turtle and N-Triples. N3.js's writer passes on C1 controls and direction marks, which terminals obey. */
import type { QueryResult } from '../../engine/contract.js';
import { shortIris } from '../../rdf/nquads.js';
import { sameTerm, type Quad } from '../../rdf/term.js';
import { rdf } from '../../rdf/vocabulary.js';
import { fullText, turtleText } from './term-text.js';
import { lines, type Writer } from './writer.js';

function quadsOf(result: QueryResult): readonly Quad[] {
  if (result.kind !== 'graph') throw new TypeError('only a graph can be written as RDF');
  return result.quads;
}

export const writeNTriples: Writer = (result) =>
  lines(quadsOf(result).map(([s, p, o]) => `${fullText(s)} ${fullText(p)} ${fullText(o)} .`));

export const writeTurtle: Writer = (result, { prefixes }) => {
  const used = new Set<string>();
  const shortIri = shortIris(prefixes);
  const shorten = (iri: string) => {
    const text = shortIri(iri);
    if (!text.startsWith('<')) used.add(text.slice(0, text.indexOf(':')));
    return text;
  };
  const subjects = new Map<string, string[]>();
  for (const [subject, predicate, object] of quadsOf(result)) {
    const about = fullText(subject, shorten);
    const said = `${sameTerm(predicate, rdf.type) ? 'a' : fullText(predicate, shorten)} ${turtleText(object, shorten)}`;
    if (!subjects.get(about)?.push(said)) subjects.set(about, [said]);
  }
  const head = lines(Array.from(used, (prefix) => `@prefix ${prefix}: <${prefixes[prefix]}> .`));
  const paragraphs = Array.from(subjects, ([subject, said]) => `${subject} ${said.join(' ;\n  ')} .\n`);
  return [head, ...paragraphs].filter((text) => text !== '').join('\n');
};
