import { DAY, readableDuration } from '../../model/duration.js';
import { Problem } from '../../model/problem.js';
import { localOf } from '../../rdf/local-time.js';
import { RG } from '../../rdf/namespaces.js';
import {
  followsSun,
  inPeriod,
  nextEdge,
  parsePeriod,
  PERIOD_ADVICE,
  type Place,
  type WeeklyPeriod,
  weekdayOf,
  WEEKDAYS,
} from '../../rdf/period.js';
import { Term } from '../../rdf/term.js';
import { termOf, type Datum } from '../../rdf/xsd/datum.js';
import { dayTime, Duration } from '../../rdf/xsd/duration.js';
import { Exact } from '../../rdf/xsd/exact.js';
import { dateTimeLiteral, jsonValue } from '../../rdf/xsd/literals.js';
import { Moment, type MomentType } from '../../rdf/xsd/moment.js';
import { isNumeric, toDouble } from '../../rdf/xsd/numbers.js';
import { unary, type Builtin, type Builtins } from './builtin.js';

const isDateTime = (datum: Datum): datum is Moment => datum instanceof Moment && datum.type === 'dateTime';

function ofMoment(apply: (moment: Moment) => Datum | undefined, except?: MomentType): Builtin {
  return unary((a) => (a instanceof Moment && a.type !== except ? apply(a) : undefined));
}

const field = (read: (local: Date) => number, except: MomentType) =>
  ofMoment((moment) => Exact.of(read(new Date(moment.local)), true), except);

function ofLocalTime(apply: (local: number) => Datum | undefined): Builtin {
  return unary((a, zone) => (isDateTime(a) ? apply(localOf(a.instantIn(zone), zone)) : undefined));
}

/** A function of a time and a period. A latitude and a longitude follow if the period goes by the sun. */
function ofPeriod(apply: (instant: number, period: WeeklyPeriod, place: Place) => Datum): Builtin {
  return {
    arity: [2, 4],
    compile(args, { timezone: zone, lenient }, call) {
      const written = call.args[1];
      if (written instanceof Term && !lenient) {
        const period = parsePeriod(written.value);
        const quoted = JSON.stringify(written.value);
        if (!period) throw new Problem(`${quoted} is not a period; ${PERIOD_ADVICE}`, call.at);
        if (followsSun(period) && args.length < 4)
          throw new Problem(`${quoted} follows the sun; give a latitude and a longitude after it`, call.at);
      }
      return (row) => {
        const [time, text, north, east] = args.map((arg) => arg.value(row));
        const period = typeof text === 'string' ? parsePeriod(text) : undefined;
        if (!period || time === undefined || !isDateTime(time)) return undefined;
        const location = [degrees(north), degrees(east)] as const;
        if (followsSun(period) && !(Math.abs(location[0]) <= 90 && Math.abs(location[1]) <= 180))
          return undefined;
        return apply(time.instantIn(zone), period, { zone, location });
      };
    },
  };
}

const degrees = (datum: Datum | undefined) =>
  datum !== undefined && isNumeric(datum) ? toDouble(datum) : NaN;

export const timeFunctions: Builtins = {
  year: field((local) => local.getUTCFullYear(), 'time'),
  month: field((local) => local.getUTCMonth() + 1, 'time'),
  day: field((local) => local.getUTCDate(), 'time'),
  hours: field((local) => local.getUTCHours(), 'date'),
  minutes: field((local) => local.getUTCMinutes(), 'date'),
  seconds: ofMoment(
    ({ local, fraction }) => Exact.of(`${new Date(local).getUTCSeconds()}.${fraction}`, false),
    'date',
  ),
  timezone: ofMoment(({ offset }) => (offset === undefined ? undefined : dayTime(offset * 60_000))),
  tz: ofMoment(({ zoneText }) => zoneText),
  [`${RG}localDate`]: ofLocalTime((local) => Moment.at('date', local, undefined)),
  [`${RG}localTime`]: ofLocalTime((local) => Moment.at('time', local, undefined)),
  [`${RG}localDay`]: ofLocalTime((local) => WEEKDAYS[weekdayOf(Math.floor(local / DAY))]),
  [`${RG}during`]: ofPeriod(inPeriod),
  [`${RG}nextEdge`]: ofPeriod((...args) => dateTimeLiteral(nextEdge(...args))),
  [`${RG}text`]: unary((a) => {
    if (a instanceof Duration && a.months === 0) return readableDuration(a.milliseconds);
    return String(
      typeof a === 'string' || Number.isFinite(a) ? (a as string | number) : jsonValue(termOf(a)),
    );
  }),
};
