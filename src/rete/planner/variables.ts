/** Which variables a pattern binds and mentions. The planner's freedom to reorder rests on these. */
import type { Expression, Pattern, TermPattern } from '../../sparql/algebra.js';

export type VariableSet = ReadonlySet<string>;

export const NO_VARIABLES: VariableSet = new Set();

export const unite = (...sets: Iterable<string>[]): VariableSet => new Set(sets.flatMap((set) => [...set]));
export const variablesIn = (terms: readonly TermPattern[]): VariableSet =>
  new Set(terms.flatMap((term) => (term.kind === 'variable' ? [term.name] : [])));
export const among = (names: Iterable<string>, set: VariableSet): string[] =>
  [...names].filter((name) => set.has(name));
export const allAmong = (names: Iterable<string>, set: VariableSet): boolean =>
  [...names].every((name) => set.has(name));

function remembered(compute: (pattern: Pattern) => VariableSet): (pattern: Pattern) => VariableSet {
  const known = new WeakMap<Pattern, VariableSet>();
  return (pattern) => {
    let names = known.get(pattern);
    if (!names) known.set(pattern, (names = compute(pattern)));
    return names;
  };
}

/** Gives the variables that a pattern may bind. */
export const possible: (pattern: Pattern) => VariableSet = remembered((pattern) => {
  switch (pattern.kind) {
    case 'bgp':
      return variablesIn(pattern.triples.flat());
    case 'path':
      return variablesIn([pattern.subject, pattern.object]);
    case 'join':
    case 'union':
      return unite(...pattern.operands.map(possible));
    case 'optional':
    case 'sequence':
      return unite(possible(pattern.left), possible(pattern.right));
    case 'minus':
      return possible(pattern.left);
    case 'filter':
    case 'window':
      return possible(pattern.input);
    case 'extend':
      return unite(possible(pattern.input), [pattern.variable]);
    case 'graph':
      return unite(possible(pattern.input), variablesIn([pattern.name]));
    case 'group':
      return unite(
        pattern.keys,
        pattern.aggregates.map((aggregate) => aggregate.variable),
      );
    case 'values':
    case 'select':
      return new Set(pattern.variables);
  }
});

/** Gives the variables that a pattern binds in every solution. */
export const certain: (pattern: Pattern) => VariableSet = remembered((pattern) => {
  switch (pattern.kind) {
    case 'bgp':
    case 'path':
      return possible(pattern);
    case 'join':
      return unite(...pattern.operands.map(certain));
    case 'union':
      return new Set(
        [...possible(pattern)].filter((name) => pattern.operands.every((each) => certain(each).has(name))),
      );
    case 'optional':
    case 'minus':
      return certain(pattern.left);
    case 'sequence':
      return NO_VARIABLES;
    case 'filter':
    case 'window':
      return certain(pattern.input);
    case 'extend': {
      const names = certain(pattern.input);
      return cannotFail(pattern.expression, names) ? unite(names, [pattern.variable]) : names;
    }
    case 'graph':
      return unite(certain(pattern.input), variablesIn([pattern.name]));
    case 'values':
      return new Set(pattern.variables.filter((_, slot) => pattern.rows.every((row) => row[slot])));
    case 'group':
      return new Set(among(pattern.keys, certain(pattern.input)));
    case 'select':
      return new Set(among(pattern.variables, certain(pattern.input)));
  }
});

export function cannotFail(expression: Expression, bound: VariableSet): boolean {
  if (expression.kind === 'variable') return bound.has(expression.name);
  if (expression.kind !== 'call') return true;
  return expression.name === 'coalesce' && expression.args.some((arg) => cannotFail(arg, bound));
}

/** Gives the variables that an EXISTS could substitute into a pattern. A sub-select hides those it does not project. */
export const mentioned: (pattern: Pattern) => VariableSet = remembered((pattern) =>
  pattern.kind === 'select'
    ? possible(pattern)
    : unite(
        possible(pattern),
        ...childrenOf(pattern).map(mentioned),
        ...expressionsOf(pattern).map(variablesOf),
      ),
);

export function variablesOf(expression: Expression): VariableSet {
  if (expression.kind === 'variable') return new Set([expression.name]);
  if (expression.kind === 'call') return unite(...expression.args.map(variablesOf));
  return expression.kind === 'exists' ? mentioned(expression.pattern) : NO_VARIABLES;
}

export function childrenOf(pattern: Pattern): readonly Pattern[] {
  if ('operands' in pattern) return pattern.operands;
  if ('left' in pattern) return [pattern.left, pattern.right];
  return 'input' in pattern ? [pattern.input] : [];
}

/** A pattern's own expressions, not its children's. */
export function expressionsOf(pattern: Pattern): readonly Expression[] {
  if (pattern.kind === 'extend') return [pattern.expression];
  if (pattern.kind === 'group') return pattern.aggregates.flatMap((aggregate) => aggregate.args);
  if (pattern.kind === 'select') return pattern.order.map((key) => key.expression);
  return 'condition' in pattern && pattern.condition ? [pattern.condition] : [];
}
