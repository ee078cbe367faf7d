/** The numeric tower: integer, decimal, float, double. A double is a plain `number`. */
import { XSD } from '../namespaces.js';
import { Exact } from './exact.js';

export class Float {
  readonly double: number;

  constructor(value: number) {
    this.double = Math.fround(value);
  }

  /** The shortest digits that read back as this float. */
  toString(): string {
    if (!Number.isFinite(this.double) || this.double === 0) return formatDouble(this.double);
    for (let digits = 1; ; digits++) {
      const short = Number(this.double.toPrecision(digits));
      if (Math.fround(short) === this.double) return String(short);
    }
  }
}

export type Numeric = number | Exact | Float;

export function isNumeric(value: unknown): value is Numeric {
  return typeof value === 'number' || value instanceof Exact || value instanceof Float;
}

export const toDouble = (value: Numeric) => (typeof value === 'number' ? value : value.double);

const signed = (bits: bigint) => [-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n] as const;
const unsigned = (bits: bigint) => [0n, 2n ** bits - 1n] as const;
const RANGES: Record<string, readonly [least?: bigint, greatest?: bigint]> = {
  integer: [],
  nonNegativeInteger: [0n],
  positiveInteger: [1n],
  nonPositiveInteger: [undefined, 0n],
  negativeInteger: [undefined, -1n],
  long: signed(64n),
  int: signed(32n),
  short: signed(16n),
  byte: signed(8n),
  unsignedLong: unsigned(64n),
  unsignedInt: unsigned(32n),
  unsignedShort: unsigned(16n),
  unsignedByte: unsigned(8n),
};

/** `xsd:integer` and the types derived from it, each with a test of its range. */
export const INTEGER_TYPES: ReadonlyMap<string, (value: Exact) => boolean> = new Map(
  Object.entries(RANGES).map(([name, range]) => {
    const [least, greatest] = range.map((end) => (end === undefined ? end : Exact.of(String(end), true)));
    const inRange = (value: Exact) =>
      (!least || value.compare(least) >= 0) && (!greatest || value.compare(greatest) <= 0);
    return [XSD + name, inRange];
  }),
);

const INTEGER = /^[+-]?\d+$/;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)$/;
const DOUBLE = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const SPECIAL_DOUBLES = new Map([
  ['INF', Infinity],
  ['+INF', Infinity],
  ['-INF', -Infinity],
  ['NaN', NaN],
]);

export function parseInteger(text: string): Exact | undefined {
  if (!INTEGER.test(text)) return undefined;
  return Exact.of(text.length < 16 ? Number(text) : text.replace('+', ''), true);
}

export function parseDecimal(text: string): Exact | undefined {
  return DECIMAL.test(text) ? Exact.of(text.replace('+', ''), false) : undefined;
}

export function parseDouble(text: string): number | undefined {
  return DOUBLE.test(text) ? Number(text) : SPECIAL_DOUBLES.get(text);
}

export function formatDouble(value: number): string {
  if (value === Infinity) return 'INF';
  if (value === -Infinity) return '-INF';
  return Object.is(value, -0) ? '-0' : String(value);
}

/** Negative, zero or positive after type promotion; NaN if either is. */
export function compareNumbers(a: Numeric, b: Numeric): number {
  if (a instanceof Exact && b instanceof Exact) return a.compare(b);
  const single = typeof a !== 'number' && typeof b !== 'number';
  const x = single ? Math.fround(a.double) : toDouble(a);
  const y = single ? Math.fround(b.double) : toDouble(b);
  return x === y ? 0 : x - y;
}
