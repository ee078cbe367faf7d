/** XPath's `+ - * /` on values from `datumOf`. `undefined` is a type error, an overflow or a division by zero. */
import type { Datum } from './datum.js';
import { dayTime, Duration, yearMonth } from './duration.js';
import { Exact } from './exact.js';
import { millisecondsBetween, Moment } from './moment.js';
import { Float, isNumeric, toDouble, type Numeric } from './numbers.js';

function promoting(
  exact: (a: Exact, b: Exact) => Exact | undefined,
  floating: (a: number, b: number) => number,
) {
  return (a: Numeric, b: Numeric): Numeric | undefined => {
    if (typeof a === 'number' || typeof b === 'number') return floating(toDouble(a), toDouble(b));
    if (a instanceof Exact && b instanceof Exact) return exact(a, b);
    return new Float(floating(Math.fround(a.double), Math.fround(b.double)));
  };
}

const sum = promoting(
  (a, b) => a.plus(b),
  (a, b) => a + b,
);
const difference = promoting(
  (a, b) => a.minus(b),
  (a, b) => a - b,
);
const product = promoting(
  (a, b) => a.times(b),
  (a, b) => a * b,
);
const quotient = promoting(
  (a, b) => a.dividedBy(b),
  (a, b) => a / b,
);

function shift(from: Datum, by: Duration, sign: 1 | -1): Datum | undefined {
  if (from instanceof Moment)
    return from.type === 'time' && by.months !== 0 ? undefined : from.plus(by, sign);
  if (!(from instanceof Duration)) return undefined;
  if (countsTime(from) && countsTime(by)) return dayTime(from.milliseconds + sign * by.milliseconds);
  if (from.milliseconds === 0 && by.milliseconds === 0) return yearMonth(from.months + sign * by.months);
  return undefined;
}

const countsTime = ({ type, months }: Duration) => months === 0 && type !== 'yearMonthDuration';

function scale(duration: Duration, change: (amount: number) => number): Duration | undefined {
  if (countsTime(duration)) return dayTime(change(duration.milliseconds));
  return duration.milliseconds === 0 ? yearMonth(change(duration.months)) : undefined;
}

export function add(a: Datum, b: Datum): Datum | undefined {
  if (isNumeric(a) && isNumeric(b)) return sum(a, b);
  if (b instanceof Duration) return shift(a, b, 1);
  return a instanceof Duration ? shift(b, a, 1) : undefined;
}

export function subtract(a: Datum, b: Datum, zone: string): Datum | undefined {
  if (isNumeric(a) && isNumeric(b)) return difference(a, b);
  if (b instanceof Duration) return shift(a, b, -1);
  const alike = a instanceof Moment && b instanceof Moment && a.type === b.type;
  return alike ? dayTime(millisecondsBetween(a, b, zone)) : undefined;
}

export function multiply(a: Datum, b: Datum): Datum | undefined {
  if (!isNumeric(b)) return b instanceof Duration && isNumeric(a) ? multiply(b, a) : undefined;
  if (isNumeric(a)) return product(a, b);
  return a instanceof Duration ? scale(a, (amount) => amount * toDouble(b)) : undefined;
}

export function divide(a: Datum, b: Datum): Datum | undefined {
  if (isNumeric(a)) return isNumeric(b) ? quotient(a, b) : undefined;
  if (!(a instanceof Duration)) return undefined;
  if (isNumeric(b)) return scale(a, (amount) => amount / toDouble(b));
  if (!(b instanceof Duration)) return undefined;
  const ratio = (part: 'months' | 'milliseconds') =>
    Exact.of(a[part], false).dividedBy(Exact.of(b[part], false));
  if (a.months === 0 && b.months === 0) return ratio('milliseconds');
  return a.milliseconds === 0 && b.milliseconds === 0 ? ratio('months') : undefined;
}

export function negate(a: Datum): Datum | undefined {
  if (typeof a === 'number') return -a;
  if (a instanceof Exact) return a.negated();
  if (a instanceof Float) return new Float(-a.double);
  return a instanceof Duration ? new Duration(a.type, 0 - a.months, 0 - a.milliseconds) : undefined;
}
