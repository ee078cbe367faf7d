/** SPARQL's algebra evaluated from scratch, in the plainest way, to hold the network to. A solution is an object. */
import { encodeTerm } from '../../src/rdf/codec.js';
import { DEFAULT_GRAPH, FALSE, sameTerm, TRUE } from '../../src/rdf/term.js';
import { compareByValue, compareTerms } from '../../src/rdf/xsd/order.js';
import { accumulatorFor } from '../../src/sparql/aggregate/accumulator.js';
import { compileCondition, compileExpression } from '../../src/sparql/expression/compile.js';

const only = (solution, names) =>
  Object.fromEntries(names.filter((name) => solution[name]).map((name) => [name, solution[name]]));
export const textOf = (solution, names = Object.keys(solution)) =>
  JSON.stringify(
    Object.entries(only(solution, names.toSorted())).map(([name, term]) => [name, encodeTerm(term)]),
  );
const unique = (items, key) => [...new Map(items.map((item) => [key(item), item])).values()];
const agree = (a, b) => Object.keys(a).every((name) => !b[name] || sameTerm(a[name], b[name]));
const join = (left, right) =>
  left.flatMap((a) => right.filter((b) => agree(a, b)).map((b) => ({ ...a, ...b })));

function bind(patterns, terms) {
  const parts = patterns.map((pattern, index) => {
    if (pattern.kind === 'variable') return [{ [pattern.name]: terms[index] }];
    return sameTerm(pattern, terms[index]) ? [{}] : [];
  });
  return parts.reduce(join);
}

/** `scope` has the `quads`, the active `graph`, and the `outer` solution that an EXISTS has substituted. */
export function recompute(pattern, scope) {
  const inner = (part) => recompute(part, scope);
  const holds = (condition, solution) => !condition || evaluate(condition, solution, scope, compileCondition);
  const triples = () => scope.quads.filter((quad) => sameTerm(quad[3], scope.graph));
  switch (pattern.kind) {
    case 'bgp':
      return pattern.triples
        .map((triple) => triples().flatMap((quad) => bind(triple, quad)))
        .reduce(join, [scope.outer]);
    case 'path': {
      const ends = [pattern.subject, pattern.object];
      const nodes = [
        ...triples().flatMap(([s, , o]) => [s, o]),
        ...ends.filter((end) => end.kind !== 'variable'),
      ];
      const pairs = walk(pattern.path, triples(), unique(nodes, encodeTerm));
      return join(
        [scope.outer],
        pairs.flatMap((pair) => bind(ends, pair)),
      );
    }
    case 'join':
      return pattern.operands.map(inner).reduce(join, [scope.outer]);
    case 'union':
      return pattern.operands.flatMap(inner);
    case 'values': {
      const rows = pattern.rows.map((row) =>
        Object.fromEntries(pattern.variables.map((name, slot) => [name, row[slot]])),
      );
      return join(
        [scope.outer],
        rows.map((row) => only(row, pattern.variables)),
      );
    }
    case 'filter':
      return inner(pattern.input).filter((solution) => holds(pattern.condition, solution));
    case 'extend':
      return inner(pattern.input).flatMap((solution) => {
        const term = evaluate(pattern.expression, solution, scope);
        return join([solution], [term ? { [pattern.variable]: term } : {}]);
      });
    case 'optional': {
      const right = inner(pattern.right);
      return inner(pattern.left).flatMap((left) => {
        const found = join([left], right).filter((solution) => holds(pattern.condition, solution));
        return found.length > 0 ? found : [left];
      });
    }
    case 'minus': {
      const right = inner(pattern.right);
      const overlap = (a, b) => Object.keys(a).some((name) => b[name] && !scope.outer[name]);
      return inner(pattern.left).filter((a) => !right.some((b) => agree(a, b) && overlap(a, b)));
    }
    case 'graph': {
      const graphs = unique(
        scope.quads.map((quad) => quad[3]),
        encodeTerm,
      ).filter((graph) => graph !== DEFAULT_GRAPH);
      return graphs.flatMap((graph) =>
        join(bind([pattern.name], [graph]), recompute(pattern.input, { ...scope, graph })),
      );
    }
    case 'group':
      return join([scope.outer], group(pattern, inner(pattern.input), scope));
    case 'select':
      return join([scope.outer], select(pattern, { ...scope, outer: only(scope.outer, pattern.variables) }));
  }
}

function evaluate(expression, solution, scope, compile = compileExpression) {
  const decide = (part) => {
    if (part.kind === 'call') return { ...part, args: part.args.map(decide) };
    if (part.kind !== 'exists') return part;
    return recompute(part.pattern, { ...scope, outer: solution }).length > 0 === part.negated ? FALSE : TRUE;
  };
  const names = Object.keys(solution);
  const slotOf = (name) => (solution[name] ? names.indexOf(name) : undefined);
  return compile(decide(expression), { slotOf, timezone: 'UTC' })(Object.values(solution));
}

function group({ keys, aggregates }, solutions, scope) {
  const groups =
    keys.length > 0
      ? unique(
          solutions.map((each) => only(each, keys)),
          textOf,
        )
      : [{}];
  return groups.map((key) => {
    const members = solutions.filter((each) => textOf(each, keys) === textOf(key));
    const results = aggregates.map((aggregate) => {
      const accumulator = accumulatorFor(aggregate)();
      for (const member of members)
        accumulator.add(evaluate(aggregate.args[0] ?? TRUE, member, scope), undefined, 1);
      return [aggregate.variable, accumulator.result()];
    });
    return { ...key, ...Object.fromEntries(results.filter(([, term]) => term)) };
  });
}

function select({ input, order, variables, distinct, offset, limit = Infinity }, scope) {
  const by = (compare) => (a, b) =>
    order.reduce(
      (result, { expression, descending }) =>
        result ||
        compare(evaluate(expression, a, scope), evaluate(expression, b, scope)) * (descending ? -1 : 1),
      0,
    );
  const byTerms = (a, b) => variables.reduce((result, name) => result || compareTerms(a[name], b[name]), 0);
  const sorted = recompute(input, scope).sort(
    (a, b) => by(compareByValue)(a, b) || by(compareTerms)(a, b) || byTerms(a, b),
  );
  const projected = sorted.map((solution) => only(solution, variables));
  return (distinct ? unique(projected, textOf) : projected).slice(offset, offset + limit);
}

function walk(path, triples, nodes) {
  const pairsOf = (part) => walk(part, triples, nodes);
  const then = (first, second) =>
    first.flatMap(([a, b]) => second.filter(([c]) => sameTerm(b, c)).map(([, d]) => [a, d]));
  const once = (pairs) => unique(pairs, (pair) => pair.map(encodeTerm).join(' '));
  const edges = (test) => triples.filter(([, predicate]) => test(predicate)).map(([s, , o]) => [s, o]);
  const stay = nodes.map((node) => [node, node]);
  const closure = (steps) => nodes.reduce((pairs) => once([...pairs, ...then(pairs, steps)]), steps);
  switch (path.kind) {
    case 'inverse':
      return pairsOf(path.path).map(([a, b]) => [b, a]);
    case 'either':
      return path.paths.flatMap(pairsOf);
    case 'then':
      return path.paths.map(pairsOf).reduce(then);
    case 'none-of':
      return edges((predicate) => !path.predicates.some((each) => sameTerm(each, predicate)));
    case 'zero-or-one':
      return once([...stay, ...pairsOf(path.path)]);
    case 'zero-or-more':
      return once([...stay, ...closure(pairsOf(path.path))]);
    case 'one-or-more':
      return once(closure(pairsOf(path.path)));
    default:
      return edges((predicate) => sameTerm(predicate, path));
  }
}
