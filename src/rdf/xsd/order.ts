import { LANG_STRING } from '../namespaces.js';
import { Term } from '../term.js';
import { datumOf, type Datum } from './datum.js';
import { Duration } from './duration.js';
import { Exact } from './exact.js';
import { millisecondsBetween, Moment } from './moment.js';
import { isNumeric, toDouble, type Numeric } from './numbers.js';

const AVERAGE_MONTH = 2_629_746_000;
const KIND_RANKS = { blank: 1, iri: 2, literal: 3 };

/** Orders text by code point. JavaScript's own order is by UTF-16 unit, which puts emoji before U+E000. */
export function compareText(a: string, b: string): number {
  if (a === b) return 0;
  let index = 0;
  const shorter = Math.min(a.length, b.length);
  while (index < shorter && a.charCodeAt(index) === b.charCodeAt(index)) index++;
  return index === shorter ? a.length - b.length : a.codePointAt(index)! - b.codePointAt(index)!;
}

function familyRank(datum: Datum): number {
  if (isNumeric(datum)) return 0;
  if (typeof datum === 'boolean') return 1;
  if (datum instanceof Moment) return datum.type === 'time' ? 2 : 3;
  if (datum instanceof Duration) return 4;
  return datum instanceof Term && datum.datatype !== LANG_STRING ? 6 : 5;
}

// A double is compared as the decimal that it prints as, since an order by type promotion would not be transitive.
function orderNumbers(a: Numeric, b: Numeric): number {
  const x = toDouble(a);
  const y = toDouble(b);
  if (x < y) return -1;
  if (x > y) return 1;
  if (x !== y) return Number(Number.isNaN(y)) - Number(Number.isNaN(x));
  if (a instanceof Exact && b instanceof Exact) return a.compare(b);
  if (a instanceof Exact) return Number.isFinite(y) ? a.compare(Exact.of(y, false)) : -Math.sign(y);
  return b instanceof Exact ? 0 - orderNumbers(b, a) : 0;
}

/** ORDER BY's order, in which `1` and `1.0` tie, so that the next key decides. */
export function compareByValue(a: Term | undefined, b: Term | undefined): number {
  if (a === b) return 0;
  if (!a || !b) return a ? 1 : -1;
  if (a.kind !== b.kind) return KIND_RANKS[a.kind] - KIND_RANKS[b.kind];
  if (a.kind !== 'literal') return compareText(a.value, b.value);
  const x = datumOf(a);
  const y = datumOf(b);
  if (isNumeric(x) && isNumeric(y)) return orderNumbers(x, y);
  const families = familyRank(x) - familyRank(y);
  if (families !== 0) return families;
  if (typeof x === 'boolean') return Number(x) - Number(y);
  if (x instanceof Moment && y instanceof Moment) return millisecondsBetween(x, y, 'UTC');
  if (x instanceof Duration && y instanceof Duration) {
    return x.months * AVERAGE_MONTH + x.milliseconds - (y.months * AVERAGE_MONTH + y.milliseconds);
  }
  return compareSpelling(a, b);
}

function compareSpelling(a: Term, b: Term): number {
  return (
    compareText(a.value, b.value) ||
    compareText(a.language, b.language) ||
    compareText(a.datatype, b.datatype)
  );
}

/** ORDER BY's order made total: 0 only for the same term. */
export function compareTerms(a: Term | undefined, b: Term | undefined): number {
  return compareByValue(a, b) || (a && b ? compareSpelling(a, b) : 0);
}
