import type { Row } from '../../rdf/term.js';
import type { Datum } from '../../rdf/xsd/datum.js';
import type { Call } from '../algebra.js';
import type { Evaluate, Operand } from './operand.js';

/** What an expression may know besides its own text. Each method is called at compile time. */
export interface ExpressionScope {
  /** Gives a variable's slot, or `undefined` if nothing binds it here. */
  slotOf(variable: string): number | undefined;
  /** Makes a seed for random values that is the same for all calls on one solution, and differs between solutions. */
  solutionSeed(): (row: Row) => string;
  /** Makes a seed for one call site. The seed differs between call sites and between solutions. */
  callSeed(): (row: Row) => string;
  readonly timezone: string;
  /** Whether an unknown function or a bad pattern is an error value, and not a `Problem` at compile time. */
  readonly lenient?: boolean;
  /** Is called when CONCAT or REPLACE fails because its result would pass `LONGEST_TEXT`. */
  readonly onOverlong?: () => void;
}

export interface Builtin {
  readonly arity: readonly [least: number, most: number];
  /** `args` has a length within `arity`. Throws `Problem` for a constant argument that can never be valid. */
  compile(args: readonly Operand[], scope: ExpressionScope, call: Call): Evaluate;
}

export type Builtins = Readonly<Record<string, Builtin>>;

/** A longer result is an error, so that a rule which doubles a string cannot fill the memory. */
export const LONGEST_TEXT = 4 * 1024 * 1024;

/** A function of one value. */
export function unary(apply: (a: Datum, zone: string) => Datum | undefined): Builtin {
  return {
    arity: [1, 1],
    compile(args, { timezone }) {
      const first = args[0]!;
      return (row) => {
        const a = first.value(row);
        return a === undefined ? undefined : apply(a, timezone);
      };
    },
  };
}

/** A function of two values. */
export function binary(apply: (a: Datum, b: Datum, zone: string) => Datum | undefined): Builtin {
  return {
    arity: [2, 2],
    compile(args, { timezone }) {
      const [first, second] = args as [Operand, Operand];
      return (row) => {
        const a = first.value(row);
        if (a === undefined) return undefined;
        const b = second.value(row);
        return b === undefined ? undefined : apply(a, b, timezone);
      };
    },
  };
}

/** A function that sees its arguments as they are, so a literal keeps its spelling. */
export function onTerms(
  least: number,
  most: number,
  apply: (...args: Datum[]) => Datum | undefined,
): Builtin {
  return {
    arity: [least, most],
    compile: (args) => (row) => {
      const values = args.map((arg) => arg.get(row));
      return values.includes(undefined) ? undefined : apply(...(values as Datum[]));
    },
  };
}
