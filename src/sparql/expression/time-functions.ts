import { DAY, formatDuration } from '../../model/duration.js';
import { Problem } from '../../model/problem.js';
import { localOf } from '../../rdf/local-time.js';
import { RG } from '../../rdf/namespaces.js';
import { inPeriod, parsePeriod, weekdayOf, WEEKDAYS } from '../../rdf/period.js';
import { Term } from '../../rdf/term.js';
import { termOf, type Datum } from '../../rdf/xsd/datum.js';
import { dayTime, Duration } from '../../rdf/xsd/duration.js';
import { Exact } from '../../rdf/xsd/exact.js';
import { jsonValue } from '../../rdf/xsd/literals.js';
import { Moment, type MomentType } from '../../rdf/xsd/moment.js';
import { binary, unary, type Builtin, type Builtins } from './builtin.js';

const isDateTime = (datum: Datum): datum is Moment => datum instanceof Moment && datum.type === 'dateTime';

function ofMoment(apply: (moment: Moment) => Datum | undefined, except?: MomentType): Builtin {
  return unary((a) => (a instanceof Moment && a.type !== except ? apply(a) : undefined));
}

const field = (read: (local: Date) => number, except: MomentType) =>
  ofMoment((moment) => Exact.of(read(new Date(moment.local)), true), except);

function ofLocalTime(apply: (local: number) => Datum | undefined): Builtin {
  return unary((a, zone) => (isDateTime(a) ? apply(localOf(a.instantIn(zone), zone)) : undefined));
}

const during = binary((time, text, zone) => {
  const period = typeof text === 'string' ? parsePeriod(text) : undefined;
  return period && isDateTime(time) ? inPeriod(time.instantIn(zone), period, zone) : undefined;
});

/** Durations of a minute or more are rounded to seconds, which is all that a reader needs. */
const durationText = (milliseconds: number) =>
  formatDuration(Math.abs(milliseconds) < 60_000 ? milliseconds : Math.round(milliseconds / 1000) * 1000);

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
  [`${RG}during`]: {
    arity: during.arity,
    compile(args, scope, call) {
      const period = call.args[1];
      if (period instanceof Term && !parsePeriod(period.value) && !scope.lenient) {
        const example = 'write it like "19:00-07:00", "Mon-Fri 08:00-17:00" or "Sat,Sun"';
        throw new Problem(`${JSON.stringify(period.value)} is not a period; ${example}`, call.at);
      }
      return during.compile(args, scope, call);
    },
  },
  [`${RG}text`]: unary((a) => {
    if (a instanceof Duration && a.months === 0) return durationText(a.milliseconds);
    return String(
      typeof a === 'string' || Number.isFinite(a) ? (a as string | number) : jsonValue(termOf(a)),
    );
  }),
};
