import { xsd } from '../../rdf/namespaces.js';
import { FALSE, type Term } from '../../rdf/term.js';
import { call, variable, type Expression } from '../../sparql/algebra.js';
import type { ActiveGraph } from './context.js';
import { planExists } from './exists.js';
import { compileFilter, compileValue, LATCH, RANDOM } from './expressions.js';
import { latch } from './latches.js';
import type { Planning } from './planning.js';
import { keeping, without, type Relation } from './relation.js';
import { rewrite } from './rewriting.js';
import { cannotFail, unite, type VariableSet } from './variables.js';

/** A FILTER or a BIND, taken out of its group so that it can go where it does most good. */
export interface FilterOrBind {
  readonly expression: Expression;
  /** The variable that a BIND sets, or `undefined` for a filter. */
  readonly binds: string | undefined;
  /** The variables that the expression reads and that were in scope where it was written. It sees no others. */
  readonly needs: VariableSet;
  readonly graph: ActiveGraph;
  /** Whether the expression depends on when its row appears, or on chance, and so must come after every join. */
  readonly late: boolean;
}

export function applyStep(planning: Planning, input: Relation, step: FilterOrBind): Relation {
  const { builder } = planning;
  const { binds, needs, graph } = step;
  if (binds === undefined) {
    if (step.expression.kind === 'exists')
      return planExists(planning, input, { exists: step.expression, graph, visible: needs });
    const equality = termEquality(step.expression);
    if (equality && needs.has(equality.name) && input.columns.includes(equality.name)) {
      return builder.where(input, equality.name, equality.term);
    }
  }

  let relation = input;
  const scaffolding: string[] = [];
  const inScope = () => keeping(relation, unite(needs, scaffolding, [RANDOM]));
  const expression = rewrite(step.expression, (part) => {
    if (part.kind === 'exists') {
      const mark = builder.hidden('exists');
      relation = planExists(planning, relation, { exists: part, graph, visible: needs, mark });
      scaffolding.push(mark);
      return part.negated ? call('!', variable(mark)) : variable(mark);
    }
    if (part.kind !== 'call' || part.name !== LATCH) return part;
    const { compute, description } = compileValue(planning, inScope(), part.args[0]!);
    const column = builder.hidden('latched');
    relation = latch(planning, without(relation, ...scaffolding), {
      column,
      description: `first value of ${description}`,
      eachCopy: false,
      value: (row) => compute(row) ?? FALSE,
    });
    scaffolding.push(column);
    return variable(column);
  });

  if (binds === undefined) {
    return without(builder.filter(relation, compileFilter(planning, inScope(), expression)), ...scaffolding);
  }
  const certain = cannotFail(expression, inScope().certain);
  const value = compileValue(planning, inScope(), expression);
  if (!relation.columns.includes(binds))
    return without(builder.extend(relation, binds, value, certain), ...scaffolding);

  // Only under EXISTS can the variable be bound already, by the outer row.
  const column = builder.hidden('value');
  const extended = without(builder.extend(relation, column, value, certain), ...scaffolding);
  return builder.unify(extended, column, variable(binds));
}

/** Recognises a condition that holds exactly if a variable is one term, as `=` does for IRIs and plain strings. */
export function termEquality(condition: Expression): { name: string; term: Term } | undefined {
  if (condition.kind !== 'call' || !['=', 'sameterm'].includes(condition.name)) return undefined;
  const name = condition.args.find((arg) => arg.kind === 'variable')?.name;
  const term = condition.args.find((arg): arg is Term => arg.kind === 'iri' || arg.kind === 'literal');
  if (name === undefined || !term) return undefined;
  return condition.name === 'sameterm' || term.kind === 'iri' || term.datatype === xsd.string
    ? { name, term }
    : undefined;
}
