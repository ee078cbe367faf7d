/** SPARQL's comparisons and truth, on values from `datumOf`. `undefined` is a type error. */
import { LANG_STRING, xsd } from '../namespaces.js';
import { sameTerm, Term } from '../term.js';
import type { Datum } from './datum.js';
import { compareDurations, Duration } from './duration.js';
import { Exact } from './exact.js';
import { compareMoments, Moment } from './moment.js';
import { compareNumbers, INTEGER_TYPES, isNumeric, toDouble } from './numbers.js';
import { compareText } from './order.js';

/** Negative, zero or positive; NaN, which no comparison satisfies, if either is the number NaN. */
export function compareDatums(a: Datum, b: Datum, zone: string): number | undefined {
  if (isNumeric(a)) return isNumeric(b) ? compareNumbers(a, b) : undefined;
  if (typeof a === 'string') return typeof b === 'string' ? compareText(a, b) : undefined;
  if (typeof a === 'boolean') return typeof b === 'boolean' ? Number(a) - Number(b) : undefined;
  let order = NaN;
  if (a instanceof Moment && b instanceof Moment && a.type === b.type) order = compareMoments(a, b, zone);
  else if (a instanceof Duration && b instanceof Duration) order = compareDurations(a, b);
  else if (isTagged(a) && isTagged(b) && a.language === b.language) order = compareText(a.value, b.value);
  return Number.isNaN(order) ? undefined : order;
}

const isTagged = (datum: Datum): datum is Term => datum instanceof Term && datum.datatype === LANG_STRING;
const onlyItself = (datum: Datum) =>
  datum instanceof Term && (datum.kind !== 'literal' || datum.language !== '');

/** SPARQL's `=`. Values of two different known types are unequal. A literal whose value is not known gives a type error. */
export function equal(a: Datum, b: Datum, zone: string): boolean | undefined {
  if (a instanceof Term || b instanceof Term) {
    if (a instanceof Term && b instanceof Term && sameTerm(a, b)) return true;
    return onlyItself(a) || onlyItself(b) ? false : undefined;
  }
  if (typeof a === typeof b && typeof a !== 'object') return a === b;
  const order = compareDatums(a, b, zone);
  if (order === undefined && a instanceof Moment && b instanceof Moment && a.type === b.type)
    return undefined;
  return order === 0;
}

const FALSE_WHEN_ILL_FORMED = new Set([
  xsd.boolean,
  xsd.decimal,
  xsd.float,
  xsd.double,
  ...INTEGER_TYPES.keys(),
]);

/** The effective boolean value. */
export function truthOf(datum: Datum): boolean | undefined {
  if (typeof datum !== 'object') return Boolean(datum);
  if (isNumeric(datum)) return datum instanceof Exact ? !datum.zero : Boolean(toDouble(datum));
  if (!(datum instanceof Term)) return undefined;
  if (datum.language !== '') return datum.value !== '';
  return FALSE_WHEN_ILL_FORMED.has(datum.datatype) ? false : undefined;
}
