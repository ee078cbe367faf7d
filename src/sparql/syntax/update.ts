import { DEFAULT_GRAPH, Term } from '../../rdf/term.js';
import type { Pattern, QuadTemplate, Update } from '../algebra.js';
import { translateDataset } from './dataset.js';
import { flatJoin, translateGroup } from './patterns.js';
import type { Translation } from './translation.js';
import { clausesOf, type Standard } from './tree.js';
import { templateQuads } from './triples.js';

function graphOf(reference: Standard.GraphRef | undefined, context: Translation): Term {
  return reference?.subType === 'specific' ? context.names.iri(reference.graph) : DEFAULT_GRAPH;
}

function asPattern([subject, predicate, object, graph]: QuadTemplate): Pattern {
  const input: Pattern = { kind: 'bgp', triples: [[subject, predicate, object]] };
  return graph === DEFAULT_GRAPH ? input : { kind: 'graph', name: graph, input };
}

/** Makes `graph` the default one of a pattern, or of any part of one, by putting each of its triples in GRAPH. */
function within<Node>(graph: Term, node: Node): Node {
  if (typeof node !== 'object' || node === null || node instanceof Term) return node;
  if (Array.isArray(node)) return node.map((part: unknown) => within(graph, part)) as Node;
  const pattern = node as unknown as Pattern;
  if (pattern.kind === 'path' || (pattern.kind === 'bgp' && pattern.triples.length > 0))
    return { kind: 'graph', name: graph, input: pattern } as Node;
  if (pattern.kind === 'graph' || pattern.kind === 'window') return node;
  return Object.fromEntries(Object.entries(node).map(([key, part]) => [key, within(graph, part)])) as Node;
}

function translateModify(node: Standard.UpdateOperationModify, context: Translation): Update {
  const graph = node.graph ? context.names.iri(node.graph) : DEFAULT_GRAPH;
  const rules = { variables: true, graph };
  const deletes = templateQuads(node.delete, { ...rules, clause: 'DELETE', blanks: undefined }, context);
  const inserts = templateQuads(node.insert, { ...rules, clause: 'INSERT', blanks: new Map() }, context);
  const dataset = translateDataset(clausesOf(node.from), context);
  const pattern = translateGroup(node.where, context);
  const update = { kind: 'modify', deletes, inserts, pattern, dataset, windows: context.windows } as const;
  // USING overrides WITH. If the pattern reads named graphs, a dataset would hide them, so each triple is put in GRAPH.
  // One GRAPH round the whole pattern would match nothing while the graph does not exist.
  if (!node.graph || dataset) return update;
  if (context.readsNamedGraphs) return { ...update, pattern: within(graph, pattern) };
  return { ...update, dataset: { defaultGraphs: [graph], namedGraphs: [] } };
}

/** `dataLabels` gathers the blank-node labels of a request's INSERT DATA operations, which may share none. */
export function translateUpdate(
  node: Standard.UpdateOperation,
  context: Translation,
  dataLabels: Set<string>,
): Update {
  const ground = { variables: false, blanks: undefined, graph: DEFAULT_GRAPH };
  switch (node.subType) {
    case 'insertdata': {
      const blanks = new Map<string, { term: Term; node: Standard.TermBlank }>();
      const inserts = templateQuads(node.data, { ...ground, clause: 'INSERT DATA', blanks }, context);
      for (const [label, first] of blanks) {
        if (dataLabels.has(label)) {
          throw context.problem(
            'an earlier INSERT DATA has this blank node; merge them, or rename it',
            first.node,
          );
        }
        dataLabels.add(label);
      }
      return { kind: 'data', deletes: [], inserts };
    }
    case 'deletedata':
      return {
        kind: 'data',
        deletes: templateQuads(node.data, { ...ground, clause: 'DELETE DATA' }, context),
        inserts: [],
      };
    case 'deletewhere': {
      const deletes = templateQuads(
        node.data,
        { ...ground, clause: 'DELETE WHERE', variables: true },
        context,
      );
      const pattern = context.bounded(flatJoin(deletes.map(asPattern)), node);
      return { kind: 'modify', deletes, inserts: [], pattern, dataset: undefined, windows: [] };
    }
    case 'modify':
      return translateModify(node, context);
    case 'load': {
      const source = context.names.iri(node.source);
      return { kind: 'load', source, into: graphOf(node.destination, context), silent: node.silent };
    }
    case 'create':
      return { kind: 'create', graph: graphOf(node.destination, context), silent: node.silent };
    case 'clear':
    case 'drop': {
      const { subType } = node.destination;
      const graphs = subType === 'named' || subType === 'all' ? subType : graphOf(node.destination, context);
      return { kind: node.subType, graphs, silent: node.silent };
    }
    default: {
      const [from, to] = [graphOf(node.source, context), graphOf(node.destination, context)];
      return { kind: node.subType, from, to, silent: node.silent };
    }
  }
}
