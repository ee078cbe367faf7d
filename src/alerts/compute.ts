import type { Value } from '../model/reading.js';
import { RG } from '../rdf/namespaces.js';
import { followsSun } from '../rdf/period.js';
import { literal } from '../rdf/term.js';
import { datumOf } from '../rdf/xsd/datum.js';
import { dateTimeLiteral, jsonValue, valueLiteral } from '../rdf/xsd/literals.js';
import { isNumeric } from '../rdf/xsd/numbers.js';
import { call, variable, type Expression } from '../sparql/algebra.js';
import { compileExpression } from '../sparql/expression/compile.js';
import { FormulaError, namesOf, neededInputs, type Name } from './formula/formula.js';
import { parseFormula } from './formula/parse.js';
import { Translator } from './formula/translate.js';

export { FormulaError };

export interface Computation {
  /** Each input is listed once. `owner` is what stands before a dot: a device, or a tag that names one. */
  readonly inputs: readonly Pick<Name, 'owner' | 'name' | 'key'>[];
  /** `values` are in the order of `inputs`, and `now` is for `during`. `undefined` stands for an unknown value. */
  evaluate(values: readonly (Value | undefined)[], now: number): Value | undefined;
}

const NOW = variable('now');

function noChance(): never {
  throw new Error('a formula has no random functions');
}

/** Compiles a formula's expression for rows that hold the values of `variables`. Other variables are unbound. */
export function compileOver(variables: readonly string[], expression: Expression, timezone = 'UTC') {
  return compileExpression(expression, {
    slotOf: (name) => (variables.includes(name) ? variables.indexOf(name) : undefined),
    solutionSeed: noChance,
    callSeed: noChance,
    timezone,
  });
}

/** Compiles a property's `compute`. Throws `FormulaError`, which has the offset in `text`. */
export function compileComputation(text: string, timezone = 'UTC'): Computation {
  const formula = parseFormula(text);
  const identity = ({ owner, name }: Name) => JSON.stringify([owner, name]);
  const inputs = new Map(namesOf(formula).map((name) => [identity(name), name]));
  if (inputs.size === 0) throw new FormulaError('it names no property, so nothing would ever compute it', 0);
  const slots = [...inputs.keys(), NOW.name];
  const needed = neededInputs(formula).flatMap((input) =>
    input.kind === 'name' ? slots.indexOf(identity(input)) : [],
  );

  const expression = new Translator((input) => {
    if (input.kind === 'name') return variable(identity(input));
    if (input.kind === 'during' && followsSun(input.period))
      throw new FormulaError(
        'a computed property cannot follow the sun; use this period in an alert',
        input.offset,
      );
    if (input.kind === 'during') return call(`${RG}during`, NOW, literal(input.text));
    throw new FormulaError(
      `a computed property cannot use a span; use ${input.text} in an alert`,
      input.offset,
    );
  }).value(formula);
  const evaluate = compileOver(slots, expression, timezone);

  return {
    inputs: [...inputs.values()],
    evaluate(values, now) {
      if (needed.some((slot) => values[slot] === undefined)) return undefined;
      const result = evaluate([
        ...values.map((value) => (value === undefined ? value : valueLiteral(value))),
        dateTimeLiteral(now),
      ]);
      const value = result && jsonValue(result);
      return result && typeof value === 'string' && isNumeric(datumOf(result)) ? undefined : value;
    },
  };
}
