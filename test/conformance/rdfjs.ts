import type * as Rdfjs from '@rdfjs/types';
import { DataFactory } from 'n3';
import { DEFAULT_GRAPH, sameTerm, type Quad, type Term } from '../../src/rdf/term.js';

export function toRdfjsTerm(term: Term): Rdfjs.NamedNode | Rdfjs.BlankNode | Rdfjs.Literal {
  if (term.kind === 'iri') return DataFactory.namedNode(term.value);
  if (term.kind === 'blank') return DataFactory.blankNode(term.value);
  return DataFactory.literal(term.value, term.language || DataFactory.namedNode(term.datatype));
}

export function toRdfjsQuad([subject, predicate, object, graph]: Quad): Rdfjs.Quad {
  return DataFactory.quad(
    toRdfjsTerm(subject) as Rdfjs.Quad_Subject,
    toRdfjsTerm(predicate) as Rdfjs.Quad_Predicate,
    toRdfjsTerm(object),
    sameTerm(graph, DEFAULT_GRAPH) ? DataFactory.defaultGraph() : (toRdfjsTerm(graph) as Rdfjs.Quad_Graph),
  );
}
