/** GROUP BY, ORDER BY, DISTINCT, OFFSET and LIMIT. */
import { TRUE, type Row } from '../../rdf/term.js';
import { compareByValue, compareTerms } from '../../rdf/xsd/order.js';
import { accumulatorFor } from '../../sparql/aggregate/accumulator.js';
import { variable, type Expression, type Pattern, type Select } from '../../sparql/algebra.js';
import { Group } from '../operators/group.js';
import { Slice } from '../operators/slice.js';
import { carriedColumns, type PatternContext } from './context.js';
import { compileValue, isPlain } from './expressions.js';
import type { Planning } from './planning.js';
import { keeping, columnNames, slotsOf, type Relation } from './relation.js';
import { extend, joinOf } from './rewriting.js';
import { among, unite } from './variables.js';
import { showNames } from './wording.js';

export function planGroup(
  planning: Planning,
  group: Extract<Pattern, { kind: 'group' }>,
  context: PatternContext,
): Relation {
  const { builder } = planning;
  let pattern = group.input;
  const simplify = (argument: Expression): Expression => {
    if (isPlain(argument)) return argument;
    const name = builder.hidden('argument');
    pattern = extend(pattern, name, argument);
    return variable(name);
  };
  const aggregates = group.aggregates.map((aggregate) => ({
    ...aggregate,
    args: aggregate.args.map(simplify),
  }));

  let input = planning.plan(pattern, context);
  let wholeRow: Expression = TRUE;
  if (aggregates.some(({ args, distinct }) => distinct && args.length === 0)) {
    wholeRow = variable(builder.hidden('row'));
    const visible = columnNames(input).filter((name) => !/^(_:|#)/.test(name));
    input = builder.token(input, wholeRow.name, visible);
  }

  const keys = among(unite(group.keys, carriedColumns(context)), new Set(columnNames(input)));
  const standing = group.keys.length === 0 ? planning.plan(joinOf(), context) : undefined;
  const compiled = aggregates.map((aggregate) => {
    const [first = aggregate.distinct ? wholeRow : TRUE, second] = aggregate.args;
    return {
      aggregate,
      value: compileValue(planning, input, first),
      second: second && compileValue(planning, input, second),
    };
  });
  const signatures = compiled.map(({ aggregate: { name, distinct, separator }, value, second }) => [
    name,
    distinct,
    separator,
    value.key,
    second?.key,
  ]);
  const shown = compiled.map(
    ({ aggregate, value }) =>
      `${aggregate.name.toUpperCase()}(${aggregate.args[0] ? value.description : '*'})`,
  );
  const node = builder.node({
    key: `group ${JSON.stringify([slotsOf(input, keys), standing && slotsOf(standing, keys), signatures])}`,
    description: `${shown.join(', ') || 'group'}${keys.length > 0 ? ` by ${showNames(keys)}` : ''}`,
    inputs: standing ? [input.node, standing.node] : [input.node],
    create: () =>
      new Group(
        { delta: input.node.out, key: slotsOf(input, keys) },
        standing && { delta: standing.node.out, key: slotsOf(standing, keys) },
        compiled.map(({ aggregate, value, second }) => ({
          create: accumulatorFor(aggregate),
          value: value.compute,
          second: second?.compute,
        })),
      ),
  });
  const columns = [...keys, ...aggregates.map((aggregate) => aggregate.variable)];
  return { node, columns, certain: new Set(among(keys, input.certain)) };
}

interface SortKey {
  readonly column: string;
  readonly descending: boolean;
}

/** A SELECT's rows before they are projected. */
export interface Selection {
  readonly relation: Relation;
  /** A total order: by ORDER BY, and then by term order. */
  readonly compare: (a: Row, b: Row) => number;
  /** Whether DISTINCT has yet to be applied to the projection. */
  readonly needsDistinct: boolean;
}

export const isSliced = (select: Select): boolean => select.limit !== undefined || select.offset > 0;

export function planSelection(planning: Planning, select: Select, context: PatternContext): Selection {
  const { builder } = planning;
  let pattern = select.input;
  const order = select.order.map(({ expression, descending }): SortKey => {
    if (expression.kind === 'variable') return { column: expression.name, descending };
    const column = builder.hidden('order');
    pattern = extend(pattern, column, expression);
    return { column, descending };
  });

  let relation = planning.plan(pattern, context);
  const carried = carriedColumns(context);
  const projected = among(unite(select.variables, carried), new Set(columnNames(relation)));
  const slice = (partition: readonly string[], offset: number, limit: number) => {
    const input = relation;
    const { compare, key } = comparator(input, order, projected);
    const spec = { partition: slotsOf(input, partition), compare, offset, limit };
    const node = builder.node({
      key: `slice ${spec.partition.join()} ${offset} ${limit} ${key}`,
      description: `rows ${offset + 1} to ${limit === Infinity ? 'the last' : offset + limit} in order`,
      inputs: [input.node],
      create: () => new Slice(input.node.out, spec),
    });
    relation = { ...input, node };
  };

  let needsDistinct = select.distinct;
  if (needsDistinct && order.some(({ column }) => !projected.includes(column))) {
    // A distinct row stands where the first of its copies would.
    slice(projected, 0, 1);
    needsDistinct = false;
  }
  if (isSliced(select)) {
    if (needsDistinct) relation = builder.distinct(relation, projected);
    needsDistinct = false;
    slice(carried, select.offset, select.limit ?? Infinity);
  }
  return { relation, compare: comparator(relation, order, projected).compare, needsDistinct };
}

export function planSubSelect(planning: Planning, select: Select, outer: PatternContext): Relation {
  const projected = [...select.variables, ...carriedColumns(outer)];
  const seed = outer.seed && { ...outer.seed, relation: keeping(outer.seed.relation, projected) };
  const unordered = isSliced(select) ? select : { ...select, order: [] };
  const { relation, needsDistinct } = planSelection(planning, unordered, { ...outer, seed });
  return needsDistinct ? planning.builder.distinct(relation, projected) : keeping(relation, projected);
}

function comparator(relation: Relation, order: readonly SortKey[], projected: readonly string[]) {
  const keys = order.filter(({ column }) => relation.columns.includes(column));
  const named = [...keys.map(({ column }) => column), ...projected, ...columnNames(relation).sort()];
  const slots = [...slotsOf(relation, named), ...relation.columns.keys()];
  const signs = slots.map((_, index) => (keys[index]?.descending ? -1 : 1));
  const firsts = slots.flatMap((slot, index) =>
    slots.indexOf(slot) === index ? [{ slot, sign: signs[index]! }] : [],
  );
  const byValue = firsts.slice(0, new Set(keys.map(({ column }) => column)).size);
  const compare = (a: Row, b: Row): number => {
    // Equal values such as 1 and 1.0 are a tie, which the next key decides before their spelling does.
    for (const { slot, sign } of byValue) {
      const result = compareByValue(a[slot], b[slot]);
      if (result !== 0) return result * sign;
    }
    for (const { slot, sign } of firsts) {
      const result = a[slot] === b[slot] ? 0 : compareTerms(a[slot], b[slot]);
      if (result !== 0) return result * sign;
    }
    return 0;
  };
  return { compare, key: JSON.stringify([firsts, byValue.length]) };
}
