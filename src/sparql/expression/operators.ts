/** Operators, and the forms that outlive an error in an argument. */
import { Term } from '../../rdf/term.js';
import { add, divide, multiply, negate, subtract } from '../../rdf/xsd/arithmetic.js';
import { compare, equal, truthOf } from '../../rdf/xsd/comparison.js';
import { datumOf, type Datum } from '../../rdf/xsd/datum.js';
import { isNumeric } from '../../rdf/xsd/numbers.js';
import { binary, unary, type Builtin, type Builtins, type Evaluate } from './builtin.js';

export function truth(datum: Datum | undefined): boolean | undefined {
  return typeof datum === 'boolean' || datum === undefined ? datum : truthOf(datumOf(datum));
}

const not = (value: boolean | undefined) => (value === undefined ? undefined : !value);

/** One operand that is `decisive` settles it, whatever errors the others give. */
function connective(decisive: boolean): Builtin {
  return {
    arity: [1, Infinity],
    compile: (args) => (row) => {
      let result: boolean | undefined = !decisive;
      for (const arg of args) {
        const value = truth(arg(row));
        if (value === decisive) return decisive;
        if (value === undefined) result = undefined;
      }
      return result;
    },
  };
}

function ordering(holds: (order: number) => boolean): Builtin {
  return binary((a, b, zone) => {
    const order = compare(a, b, zone);
    return order === undefined ? undefined : holds(order);
  });
}

function membership(wanted: boolean): Builtin {
  return {
    arity: [1, Infinity],
    compile([needle, ...candidates], { timezone }, call) {
      const listed = call.args.slice(1);
      if (listed.length > 0 && listed.every((arg): arg is Term => arg.kind === 'iri')) {
        const iris = new Set(listed.map(({ value }) => value));
        return (row) => {
          const a = needle!(row);
          return a === undefined
            ? a
            : (a instanceof Term && a.kind === 'iri' && iris.has(a.value)) === wanted;
        };
      }
      return (row) => {
        const a = needle!(row);
        let result: boolean | undefined = !wanted;
        for (const candidate of candidates) {
          const b = candidate(row);
          const same =
            a === undefined || b === undefined ? undefined : equal(datumOf(a), datumOf(b), timezone);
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
  '<': ordering((order) => order < 0),
  '<=': ordering((order) => order <= 0),
  '>': ordering((order) => order > 0),
  '>=': ordering((order) => order >= 0),
  '+': binary(add),
  '-': binary(subtract),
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
        variable!(row) !== undefined,
  },
  if: {
    arity: [3, 3],
    compile(args) {
      const [condition, then, otherwise] = args as [Evaluate, Evaluate, Evaluate];
      return (row) => {
        const holds = truth(condition(row));
        return holds === undefined ? undefined : holds ? then(row) : otherwise(row);
      };
    },
  },
  coalesce: {
    arity: [0, Infinity],
    compile: (args) => (row) => {
      for (const arg of args) {
        const value = arg(row);
        if (value !== undefined) return value;
      }
      return undefined;
    },
  },
};
