/** Converts between terms and the values that they stand for. */
import { XSD, xsd } from '../namespaces.js';
import { FALSE, finiteDouble, literal, Term, TRUE } from '../term.js';
import { Duration, parseXsdDuration } from './duration.js';
import { Exact } from './exact.js';
import { Moment, parseMoment } from './moment.js';
import { Float, formatDouble, INTEGER_TYPES, parseDecimal, parseDouble, parseInteger } from './numbers.js';

/**
 * What expressions compute with. A `number` is an `xsd:double` and a `string` an `xsd:string`, so the common
 * results need neither an object nor a lexical form. A `Term` stands for itself until `datumOf` looks into it.
 */
export type Datum = number | boolean | string | Exact | Float | Moment | Duration | Term;

type Parser = (text: string) => Datum | undefined;

const BOOLEANS = new Map(Object.entries({ true: true, 1: true, false: false, 0: false }));

/** The parser of each datatype. Each gives `undefined` for text that is not of its type. */
export const PARSERS: ReadonlyMap<string, Parser> = new Map<string, Parser>([
  [xsd.string, (text) => text],
  [xsd.boolean, (text) => BOOLEANS.get(text)],
  [xsd.double, parseDouble],
  [xsd.decimal, parseDecimal],
  [
    xsd.float,
    (text) => {
      const value = parseDouble(text);
      return value === undefined ? undefined : new Float(value);
    },
  ],
  ...[...INTEGER_TYPES].map(([datatype, inRange]): [string, Parser] => [
    datatype,
    (text) => {
      const value = parseInteger(text);
      return value && inRange(value) ? value : undefined;
    },
  ]),
  ...(['dateTime', 'date', 'time'] as const).map((type): [string, Parser] => [
    xsd[type],
    (text) => parseMoment(text, type),
  ]),
  [
    `${XSD}dateTimeStamp`,
    (text) => {
      const moment = parseMoment(text, 'dateTime');
      return moment?.offset === undefined ? undefined : moment;
    },
  ],
  ...(['duration', 'dayTimeDuration', 'yearMonthDuration'] as const).map((type): [string, Parser] => [
    xsd[type],
    (text) => parseXsdDuration(text, type),
  ]),
]);

/**
 * The value of a term. It is the term itself for an IRI, a blank node, a tagged string, an unknown type or an
 * ill-formed literal.
 */
export function datumOf(datum: Datum): Datum {
  if (!(datum instanceof Term)) return datum;
  if (datum.parsed === undefined) datum.parsed = parse(datum) ?? null;
  return (datum.parsed as Datum | null) ?? datum;
}

function parse(term: Term): Datum | undefined {
  const { unspelt, datatype } = term;
  if (unspelt === undefined) return PARSERS.get(datatype)?.(term.value);
  return datatype === xsd.double ? unspelt : new Moment('dateTime', unspelt, 0);
}

export function lexicalOf(datum: Datum): string {
  if (datum instanceof Term) return datum.value;
  return typeof datum === 'number' ? formatDouble(datum) : datum.toString();
}

function datatypeOf(datum: Exclude<Datum, Term | boolean>): string {
  if (typeof datum === 'number') return xsd.double;
  if (typeof datum === 'string') return xsd.string;
  if (datum instanceof Exact) return datum.integer ? xsd.integer : xsd.decimal;
  return datum instanceof Float ? xsd.float : xsd[datum.type];
}

export function termOf(datum: Datum): Term {
  if (datum instanceof Term) return datum;
  if (typeof datum === 'boolean') return datum ? TRUE : FALSE;
  if (typeof datum === 'number' && Number.isFinite(datum) && !Object.is(datum, -0))
    return finiteDouble(datum);
  const term = literal(lexicalOf(datum), datatypeOf(datum));
  // A long duration's fraction may not read back to the very same double, and equal terms must have equal values.
  if (!(datum instanceof Duration)) term.parsed = datum;
  return term;
}
