import { blank, type Quad, type Row, type Term } from '../rdf/term.js';
import type { QuadTemplate, TermPattern } from '../sparql/algebra.js';

/** Adds to `quads` those of a template's that are well formed for a row. `fresh` names its blank nodes. */
export type Instantiate = (row: Row, quads: Quad[], fresh: () => string) => void;

export function compileTemplate(
  template: readonly QuadTemplate[],
  columns: readonly (string | undefined)[],
): Instantiate {
  const labels = [...new Set(template.flat().flatMap((term) => (term.kind === 'blank' ? [term.value] : [])))];
  const compile = (term: TermPattern): ((row: Row, blanks: Term[]) => Term | undefined) => {
    if (term.kind === 'variable') {
      const slot = columns.indexOf(term.name);
      return slot < 0 ? () => undefined : (row) => row[slot];
    }
    const index = labels.indexOf(term.value);
    return term.kind === 'blank' ? (_, blanks) => blanks[index] : () => term;
  };
  const compiled = template.map(([s, p, o, g]) => [compile(s), compile(p), compile(o), compile(g)] as const);

  return (row, quads, fresh) => {
    const blanks = labels.map(() => blank(fresh()));
    for (const parts of compiled) {
      const subject = parts[0](row, blanks);
      const predicate = parts[1](row, blanks);
      const object = parts[2](row, blanks);
      const graph = parts[3](row, blanks);
      if (!subject || !object || !graph || predicate?.kind !== 'iri') continue;
      if (subject.kind !== 'literal' && graph.kind !== 'literal')
        quads.push([subject, predicate, object, graph]);
    }
  };
}
