import { DEFAULT_GRAPH, type Quad, type Row } from '../../rdf/term.js';
import { childrenOf } from '../../rete/planner/variables.js';
import type { Pattern, QuadTemplate, TermPattern } from '../../sparql/algebra.js';
import { compileTemplate } from '../template.js';

const noBlankNodes = () => '';

/**
 * Gives the facts that a match rests on, by filling in the rule's triple patterns. A pattern under OPTIONAL or UNION
 * counts only if its fact is there. Patterns inside a sub-select or GROUP BY are left out, since a match lacks them.
 */
export function compileEvidence(
  pattern: Pattern,
  columns: readonly (string | undefined)[],
  has: (quad: Quad) => boolean,
): (row: Row) => Quad[] {
  const { required, optional } = templatesOf(pattern);
  const [certain, possible] = [compileTemplate(required, columns), compileTemplate(optional, columns)];
  return (row) => {
    const quads: Quad[] = [];
    certain(row, quads, noBlankNodes);
    if (optional.length === 0) return quads;
    const candidates: Quad[] = [];
    possible(row, candidates, noBlankNodes);
    return quads.concat(candidates.filter(has));
  };
}

/** How many facts a match can rest on. */
export function mostEvidence(pattern: Pattern): number {
  const { required, optional } = templatesOf(pattern);
  return required.length + optional.length;
}

function templatesOf(pattern: Pattern) {
  const required: QuadTemplate[] = [];
  const optional: QuadTemplate[] = [];
  const collect = (part: Pattern, graph: TermPattern, into: QuadTemplate[]): void => {
    if (part.kind === 'bgp') into.push(...part.triples.map((triple): QuadTemplate => [...triple, graph]));
    else if (part.kind === 'graph') collect(part.input, part.name, into);
    else if (part.kind === 'minus') collect(part.left, graph, into);
    else if (part.kind !== 'select' && part.kind !== 'group') {
      childrenOf(part).forEach((child, index) => {
        const mayBeAbsent = part.kind === 'union' || (part.kind === 'optional' && index > 0);
        collect(child, graph, mayBeAbsent ? optional : into);
      });
    }
  };
  collect(pattern, DEFAULT_GRAPH, required);
  return { required, optional };
}
