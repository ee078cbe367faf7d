/**
 * EXISTS substitutes the outer row into its pattern. Mostly that is the same as a join whose test is the filters on
 * outer variables. Where it is not, the pattern is planned with the distinct outer bindings as a further input.
 */
import { call, variable, type Exists, type Expression, type Pattern } from '../../sparql/algebra.js';
import type { CountedJoinMode } from '../operators/counted-join.js';
import { graphColumns, type ActiveGraph, type Seed } from './context.js';
import { compileFilter, isPlain } from './expressions.js';
import { countedJoin, type CountedJoinSpec } from './joins.js';
import type { Planning } from './planning.js';
import { keeping, columnNames, renamed, without, type Relation } from './relation.js';
import { conjuncts, filter, rewrite } from './rewriting.js';
import {
  allAmong,
  among,
  certain,
  childrenOf,
  mentioned,
  unite,
  variablesOf,
  type VariableSet,
} from './variables.js';
import { show } from './wording.js';

export interface ExistsUse {
  readonly exists: Exists;
  readonly graph: ActiveGraph;
  /** The outer columns that the pattern may see. */
  readonly visible: VariableSet;
  /** A column to add, for whether the pattern has a solution (ignoring NOT). Without it, failing rows are dropped. */
  readonly mark?: string;
}

export function planExists(
  planning: Planning,
  outer: Relation,
  { exists, graph, visible, mark }: ExistsUse,
): Relation {
  const { builder } = planning;
  const correlated = new Set(among(among(mentioned(exists.pattern), visible), new Set(columnNames(outer))));
  const mode: CountedJoinMode = mark ? 'marked' : exists.negated ? 'unmatched' : 'matched';
  const spec: CountedJoinSpec = { mode, mark, description: mode === 'unmatched' ? 'not exists' : 'exists' };

  const { inner, lifted } = liftFilters(exists.pattern, correlated);
  if (!joinsLikeSubstitution(inner, correlated)) {
    const { seed, tagged } = seedFrom(planning, outer, [...correlated, ...graphColumns(graph)]);
    const solved = planning.plan(exists.pattern, { graph, seed });
    return without(countedJoin(builder, tagged, keeping(solved, [seed.token]), spec), seed.token);
  }

  // The pattern's own variables are renamed, since the outer rows may have columns of those names from other scopes.
  const prefix = builder.hidden('inner');
  const linking = unite(correlated, graphColumns(graph));
  const inside = (name: string) => (linking.has(name) ? name : `${prefix}.${name}`);
  const solved = keeping(planning.plan(inner, { graph }), unite(linking, ...lifted.map(variablesOf)));
  const test = lifted.length > 0 ? allOf(lifted) : undefined;
  const renamedTest =
    test && rewrite(test, (part) => (part.kind === 'variable' ? variable(inside(part.name)) : part));
  return countedJoin(builder, outer, renamed(solved, inside), {
    ...spec,
    condition: pairCondition(planning, renamedTest),
  });
}

const allOf = (conditions: Expression[]) =>
  conditions.length === 1 ? conditions[0]! : call('&&', ...conditions);

export function pairCondition(
  planning: Planning,
  condition: Expression | undefined,
): CountedJoinSpec['condition'] {
  return (left, right, columns) => {
    if (!condition) return undefined;
    const settled = (name: string) => left.certain.has(name) || !right.columns.includes(name);
    const all = conjuncts(condition);
    const isOfLeft = (each: Expression) => [...variablesOf(each)].every(settled);
    const [ofLeft, ofPair] = [all.filter(isOfLeft), all.filter((each) => !isOfLeft(each))];
    const compile = (over: Pick<Relation, 'columns'>, parts: Expression[]) =>
      parts.length > 0 ? compileFilter(planning, over, allOf(parts)) : undefined;
    const [guard, test] = [compile(left, ofLeft), compile({ columns }, ofPair)];
    return {
      key: JSON.stringify([guard?.key, test?.key]),
      description: show(condition),
      guard: guard?.compute,
      test: test?.compute,
    };
  };
}

/** Gives the distinct bindings of `names`, each with a token, and the outer rows with their binding's token. */
export function seedFrom(
  { builder }: Planning,
  outer: Relation,
  names: readonly string[],
): { seed: Seed; tagged: Relation } {
  const token = builder.hidden('context');
  const tagged = builder.token(outer, token, names);
  return { seed: { relation: builder.distinct(tagged, [...names, token]), token }, tagged };
}

function liftFilters(pattern: Pattern, outer: VariableSet): { inner: Pattern; lifted: Expression[] } {
  if (pattern.kind !== 'filter') return { inner: pattern, lifted: [] };
  const below = liftFilters(pattern.input, outer);
  const lifts = (condition: Expression) =>
    isPlain(condition) && !seesOnlyOwn(condition, pattern.input, outer);
  const conditions = conjuncts(pattern.condition);
  return {
    inner: conditions.filter((condition) => !lifts(condition)).reduce(filter, below.inner),
    lifted: [...below.lifted, ...conditions.filter(lifts)],
  };
}

const seesOnlyOwn = (expression: Expression, input: Pattern, outer: VariableSet) =>
  allAmong(among(variablesOf(expression), outer), certain(input));

function joinsLikeSubstitution(pattern: Pattern, outer: VariableSet): boolean {
  if (among(mentioned(pattern), outer).length === 0) return true;
  const childrenDo = () => childrenOf(pattern).every((child) => joinsLikeSubstitution(child, outer));
  switch (pattern.kind) {
    case 'filter':
      return seesOnlyOwn(pattern.condition, pattern.input, outer) && childrenDo();
    case 'extend':
      return seesOnlyOwn(pattern.expression, pattern.input, outer) && childrenDo();
    case 'optional':
      return (
        allAmong(among(mentioned(pattern.right), outer), certain(pattern.left)) &&
        (!pattern.condition || seesOnlyOwn(pattern.condition, pattern.left, outer)) &&
        childrenDo()
      );
    case 'select':
      return (
        pattern.limit === undefined &&
        pattern.offset === 0 &&
        allAmong(among(pattern.variables, outer), certain(pattern))
      );
    case 'minus':
    case 'group':
    case 'sequence':
      return false;
    default:
      return childrenDo();
  }
}
