import type { Row } from '../../rdf/term.js';
import { call, variable, type Path, type TermPattern } from '../../sparql/algebra.js';
import { Reach } from '../operators/reach.js';
import { graphColumns, type ActiveGraph } from './context.js';
import { compileFilter } from './expressions.js';
import { join } from './joins.js';
import type { Planning } from './planning.js';
import { allBound, renamed, type Relation } from './relation.js';

/** Gives the rows that already bind a variable in the same graph, if any do. A path need start only from those. */
export type Anchors = (name: string) => Relation | undefined;

const NO_ANCHORS: Anchors = () => undefined;

export class PathPlanner {
  readonly #planning: Planning;
  readonly #graph: ActiveGraph;

  constructor(planning: Planning, graph: ActiveGraph) {
    this.#planning = planning;
    this.#graph = graph;
  }

  plan(subject: TermPattern, path: Path, object: TermPattern, anchors = NO_ANCHORS): Relation {
    const { builder, graphs } = this.#planning;
    switch (path.kind) {
      case 'inverse':
        return this.plan(object, path.path, subject, anchors);
      case 'either':
        return builder.union(path.paths.map((each) => this.plan(subject, each, object, anchors)));
      case 'then': {
        const stops = [subject, ...path.paths.slice(1).map(() => variable(builder.hidden('step'))), object];
        return path.paths
          .map((each, index) => this.plan(stops[index]!, each, stops[index + 1]!, anchors))
          .reduce((left, right) => join(builder, left, right));
      }
      case 'none-of': {
        const predicate = variable(builder.hidden('step'));
        const triples = graphs.match([subject, predicate, object], this.#graph);
        return builder.filter(
          triples,
          compileFilter(this.#planning, triples, call('notin', predicate, ...path.predicates)),
        );
      }
      case 'zero-or-one':
      case 'zero-or-more':
      case 'one-or-more': {
        const isAnchored = (end: TermPattern) => end.kind !== 'variable' || anchors(end.name) !== undefined;
        const backwards =
          subject.kind === 'variable' &&
          (object.kind !== 'variable' || (!isAnchored(subject) && isAnchored(object)));
        const step: Path = backwards ? { kind: 'inverse', path: path.path } : path.path;
        const [start, end] = backwards ? [object, subject] : [subject, object];
        return this.#repeated(start, path.kind, step, end, anchors);
      }
      default:
        return graphs.match([subject, path, object], this.#graph);
    }
  }

  #repeated(
    start: TermPattern,
    kind: 'zero-or-one' | 'zero-or-more' | 'one-or-more',
    step: Path,
    end: TermPattern,
    anchors: Anchors,
  ): Relation {
    const { builder } = this.#planning;
    const [from, to] = [builder.hidden('from'), builder.hidden('to')];
    const inGraph = graphColumns(this.#graph);
    const edges = builder.distinct(this.plan(variable(from), step, variable(to)), [from, to, ...inGraph]);
    const candidates =
      this.#knownStarts(start, from, anchors) ?? (kind === 'one-or-more' ? edges : this.#nodes(from));
    const starts = builder.distinct(candidates, [from, ...inGraph]);

    let pairs: Relation;
    if (kind === 'zero-or-one') {
      const itself = { key: '$0', description: 'itself', compute: (row: Row) => row[0] };
      const stay = builder.extend(starts, to, itself, true);
      pairs = builder.distinct(builder.union([stay, edges]));
    } else {
      const spec = { reflexive: kind === 'zero-or-more', inGraphs: inGraph.length > 0 };
      const node = builder.node({
        key: `reach ${spec.reflexive}`,
        description: `path of ${kind.replaceAll('-', ' ')} steps`,
        inputs: [edges.node, starts.node],
        create: (node) => new Reach(node, spec),
      });
      pairs = allBound(node, edges.columns);
    }
    return builder.unify(builder.unify(pairs, from, start), to, end);
  }

  #knownStarts(start: TermPattern, column: string, anchors: Anchors): Relation | undefined {
    const { builder, graphs } = this.#planning;
    if (start.kind !== 'variable') return builder.constant(graphs.unit(this.#graph), column, start);
    const anchor = anchors(start.name);
    return anchor && renamed(anchor, (name) => (name === start.name ? column : name));
  }

  /** Gives every subject and object, which are what a path of no steps between two variables matches. */
  #nodes(column: string): Relation {
    const { builder, graphs } = this.#planning;
    const [node, predicate, other] = [variable(column), variable('#p'), variable('#other')];
    return builder.union([
      graphs.match([node, predicate, other], this.#graph),
      graphs.match([other, predicate, node], this.#graph),
    ]);
  }
}
