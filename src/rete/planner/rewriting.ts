/** Small tools for building and rewriting algebra. */
import type { Expression, Pattern } from '../../sparql/algebra.js';

export const filter = (input: Pattern, condition: Expression): Pattern => ({
  kind: 'filter',
  input,
  condition,
});
export const joinOf = (...operands: Pattern[]): Pattern => ({ kind: 'join', operands });
export const extend = (input: Pattern, name: string, expression: Expression): Pattern => ({
  kind: 'extend',
  input,
  variable: name,
  expression,
});

export function mapChildren(pattern: Pattern, map: (child: Pattern) => Pattern): Pattern {
  if ('operands' in pattern) return { ...pattern, operands: pattern.operands.map((operand) => map(operand)) };
  if ('left' in pattern) return { ...pattern, left: map(pattern.left), right: map(pattern.right) };
  return 'input' in pattern ? { ...pattern, input: map(pattern.input) } : pattern;
}

/** Maps a pattern's own expressions, not its children's. */
export function mapExpressions(pattern: Pattern, map: (expression: Expression) => Expression): Pattern {
  switch (pattern.kind) {
    case 'extend':
      return { ...pattern, expression: map(pattern.expression) };
    case 'filter':
    case 'optional':
      return pattern.condition ? { ...pattern, condition: map(pattern.condition) } : pattern;
    case 'group':
      return {
        ...pattern,
        aggregates: pattern.aggregates.map((each) => ({ ...each, args: each.args.map(map) })),
      };
    case 'select':
      return { ...pattern, order: pattern.order.map((key) => ({ ...key, expression: map(key.expression) })) };
    default:
      return pattern;
  }
}

/** Rebuilds an expression from its leaves up. It does not look inside the pattern of an EXISTS. */
export function rewrite(expression: Expression, replace: (part: Expression) => Expression): Expression {
  if (expression.kind !== 'call') return replace(expression);
  return replace({ ...expression, args: expression.args.map((arg) => rewrite(arg, replace)) });
}

export function contains(expression: Expression, test: (part: Expression) => boolean): boolean {
  return (
    test(expression) || (expression.kind === 'call' && expression.args.some((arg) => contains(arg, test)))
  );
}

/** Splits a condition at `&&`. A filter passes exactly if each part does, since an error fails it either way. */
export function conjuncts(condition: Expression): Expression[] {
  return condition.kind === 'call' && condition.name === '&&'
    ? condition.args.flatMap(conjuncts)
    : [condition];
}
