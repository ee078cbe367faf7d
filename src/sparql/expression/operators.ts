/** Operators, and the forms such as IF and COALESCE that can succeed although an argument is an error. */
import { Term } from '../../rdf/term.js';
import { add, divide, multiply, negate, subtract } from '../../rdf/xsd/arithmetic.js';
import { compareDatums, equal, truthOf } from '../../rdf/xsd/comparison.js';
import type { Datum } from '../../rdf/xsd/datum.js';
import { Exact } from '../../rdf/xsd/exact.js';
import { isNumeric } from '../../rdf/xsd/numbers.js';
import { binary, unary, type Builtin, type Builtins } from './builtin.js';
import type { Operand } from './operand.js';

/** Gives the effective boolean value of an operand's `value`. */
export function truth(datum: Datum | undefined): boolean | undefined {
  return typeof datum === 'boolean' || datum === undefined ? datum : truthOf(datum);
}

const not = (value: boolean | undefined) => (value === undefined ? undefined : !value);

/** `||` or `&&`. One operand with the `decisive` value settles the result, whatever errors the others give. */
function connective(decisive: boolean): Builtin {
  return {
    arity: [1, Infinity],
    compile: (args) => (row) => {
      let result: boolean | undefined = !decisive;
      for (const arg of args) {
        const value = truth(arg.value(row));
        if (value === decisive) return decisive;
        if (value === undefined) result = undefined;
      }
      return result;
    },
  };
}

// Readings are doubles, so `ordering` and `additive` handle those inline. V8 would box a double passed to a function.

/** Makes a comparison, given its results when the first operand is less than, equal to and greater than the second. */
function ordering(less: boolean, same: boolean, greater: boolean): Builtin {
  return {
    arity: [2, 2],
    compile(args, { timezone }) {
      const [first, second] = args as [Operand, Operand];
      return (row) => {
        const a = first.value(row);
        const b = second.value(row);
        if (typeof a === 'number' && (typeof b === 'number' || b instanceof Exact)) {
          const bound = typeof b === 'number' ? b : b.double;
          return a < bound ? less : a > bound ? greater : a === bound && same;
        }
        const order = a === undefined || b === undefined ? undefined : compareDatums(a, b, timezone);
        if (order === undefined) return undefined;
        return order < 0 ? less : order > 0 ? greater : order === 0 && same;
      };
    },
  };
}

/** `+` or `-`, by `sign`. */
function additive(sign: 1 | -1, apply: typeof subtract): Builtin {
  return {
    arity: [2, 2],
    compile(args, { timezone }) {
      const [first, second] = args as [Operand, Operand];
      return (row) => {
        const a = first.value(row);
        const b = second.value(row);
        if (typeof a === 'number' && typeof b === 'number') return a + sign * b;
        return a === undefined || b === undefined ? undefined : apply(a, b, timezone);
      };
    },
  };
}

function membership(wanted: boolean): Builtin {
  return {
    arity: [1, Infinity],
    compile([needle, ...candidates], { timezone }, call) {
      const listed = call.args.slice(1);
      if (listed.length > 0 && listed.every((arg): arg is Term => arg.kind === 'iri')) {
        const iris = new Set(listed.map(({ value }) => value));
        return (row) => {
          const a = needle!.get(row);
          return a === undefined
            ? a
            : (a instanceof Term && a.kind === 'iri' && iris.has(a.value)) === wanted;
        };
      }
      return (row) => {
        const a = needle!.value(row);
        let result: boolean | undefined = !wanted;
        for (const candidate of candidates) {
          const b = candidate.value(row);
          const same = a === undefined || b === undefined ? undefined : equal(a, b, timezone);
          if (same) return wanted;
          if (same === undefined) result = undefined;
        }
        return result;
      };
    },
  };
}

export const operators: Builtins = {
  '||': connective(true),
  '&&': connective(false),
  '!': unary((a) => not(truthOf(a))),
  '=': binary(equal),
  '!=': binary((a, b, zone) => not(equal(a, b, zone))),
  '<': ordering(true, false, false),
  '<=': ordering(true, true, false),
  '>': ordering(false, false, true),
  '>=': ordering(false, true, true),
  '+': additive(1, add),
  '-': additive(-1, subtract),
  '*': binary(multiply),
  '/': binary(divide),
  negate: unary(negate),
  plus: unary((a) => (isNumeric(a) ? a : undefined)),
  in: membership(true),
  notin: membership(false),
  bound: {
    arity: [1, 1],
    compile:
      ([variable]) =>
      (row) =>
        variable!.get(row) !== undefined,
  },
  if: {
    arity: [3, 3],
    compile(args) {
      const [condition, then, otherwise] = args as [Operand, Operand, Operand];
      return (row) => {
        const holds = truth(condition.value(row));
        return holds === undefined ? undefined : holds ? then.get(row) : otherwise.get(row);
      };
    },
  },
  coalesce: {
    arity: [0, Infinity],
    compile: (args) => (row) => {
      for (const arg of args) {
        const value = arg.get(row);
        if (value !== undefined) return value;
      }
      return undefined;
    },
  },
};
