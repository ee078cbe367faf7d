/** Connects the planner to the expression compiler, which needs every expression to be a pure function of a row. */
import type { Row, Term } from '../../rdf/term.js';
import type { Expression } from '../../sparql/algebra.js';
import type { ExpressionScope } from '../../sparql/expression/builtin.js';
import { compileCondition, compileExpression } from '../../sparql/expression/compile.js';
import type { Node } from '../node.js';
import type { RowFunction } from './builder.js';
import type { Planning } from './planning.js';
import { slotOf, type Relation } from './relation.js';
import { contains } from './rewriting.js';
import { expressionKey, show } from './wording.js';

/** The column that random functions draw on. */
export const RANDOM = '#random';

/** `#latch(x)` is the value that x had when its row appeared. */
export const LATCH = '#latch';

const RANDOM_FUNCTIONS = new Set(['rand', 'uuid', 'struuid', 'bnode']);

const calls = (expression: Expression, test: (name: string) => boolean) =>
  contains(expression, (part) => part.kind === 'call' && test(part.name));

export const isRandom = (expression: Expression) => calls(expression, (name) => RANDOM_FUNCTIONS.has(name));
export const hasLatch = (expression: Expression) => calls(expression, (name) => name === LATCH);
export const hasExists = (expression: Expression) => contains(expression, (part) => part.kind === 'exists');

/** Whether an expression can be compiled as it is, with no node of its own. */
export function isPlain(expression: Expression): boolean {
  const stateful = (name: string) => name === 'now' || name === LATCH || RANDOM_FUNCTIONS.has(name);
  return !hasExists(expression) && !calls(expression, stateful);
}

type Columns = Pick<Relation, 'columns'>;

function scopeOf({ environment, builder }: Planning, relation: Columns): ExpressionScope {
  const random = relation.columns.indexOf(RANDOM);
  return {
    timezone: environment.timezone,
    lenient: environment.lenient,
    slotOf: (name) => slotOf(relation, name),
    solutionSeed: () => (row) => row[random]!.value,
    callSeed() {
      const site = builder.hidden('call');
      return (row) => row[random]!.value + site;
    },
  };
}

function rowFunction<Result>(
  planning: Planning,
  relation: Columns,
  expression: Expression,
  compile: (expression: Expression, scope: ExpressionScope) => (row: Row) => Result,
): RowFunction<Result> {
  let node: Node | undefined;
  const onOverlong = () => node?.network.overlong(node);
  return {
    key: expressionKey(expression, (name) => slotOf(relation, name)),
    description: show(expression),
    compute: compile(expression, { ...scopeOf(planning, relation), onOverlong }),
    runsIn: (owner) => void (node = owner),
  };
}

export function compileFilter(
  planning: Planning,
  relation: Columns,
  condition: Expression,
): RowFunction<boolean> {
  return rowFunction(planning, relation, condition, compileCondition);
}

export function compileValue(
  planning: Planning,
  relation: Columns,
  value: Expression,
): RowFunction<Term | undefined> {
  return rowFunction(planning, relation, value, compileExpression);
}
