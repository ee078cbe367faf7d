import { DAY } from '../../model/duration.js';
import { instantOfLocal } from '../local-time.js';
import type { Duration } from './duration.js';

export type MomentType = 'dateTime' | 'date' | 'time';

const MINUTE = 60_000;
const FARTHEST = 8.6e15;

/** An `xsd:dateTime`, an `xsd:date` (its first instant) or an `xsd:time` (on the first day of 1970). */
export class Moment {
  constructor(
    readonly type: MomentType,
    /** Whole milliseconds since 1970 UTC; with no `offset`, as if it were in UTC. */
    readonly instant: number,
    /** Minutes east of UTC. */
    readonly offset: number | undefined,
    /** Nanoseconds past `instant`. */
    readonly nanoseconds = 0,
  ) {}

  /** `local` is the written date and time, counted as if in UTC; what `type` lacks of it is dropped. */
  static at(
    type: MomentType,
    local: number,
    offset: number | undefined,
    nanoseconds = 0,
  ): Moment | undefined {
    if (!(Math.abs(local) <= FARTHEST)) return undefined;
    const midnight = Math.floor(local / DAY) * DAY;
    const kept = type === 'dateTime' ? local : type === 'date' ? midnight : local - midnight;
    return new Moment(type, kept - (offset ?? 0) * MINUTE, offset, type === 'date' ? 0 : nanoseconds);
  }

  get local(): number {
    return this.instant + (this.offset ?? 0) * MINUTE;
  }

  /** `Z`, `+01:00` or nothing. */
  get zoneText(): string {
    if (this.offset === undefined) return '';
    if (this.offset === 0) return 'Z';
    return (
      (this.offset < 0 ? '-' : '+') + new Date(Math.abs(this.offset) * MINUTE).toISOString().slice(11, 16)
    );
  }

  /** The digits after the seconds' point. */
  get fraction(): string {
    const nanoseconds = (((this.local % 1000) + 1000) % 1000) * 1e6 + this.nanoseconds;
    return nanoseconds === 0 ? '' : String(nanoseconds).padStart(9, '0').replace(/0+$/, '');
  }

  /** Its instant, taking a date or dateTime with no zone to be local time in `zone`. */
  instantIn(zone: string): number {
    return this.offset === undefined && this.type !== 'time'
      ? instantOfLocal(this.instant, zone)
      : this.instant;
  }

  /** Adds or subtracts a duration as XPath does: the months first, with the day kept within the month that is reached. */
  plus({ months, milliseconds }: Duration, sign: 1 | -1): Moment | undefined {
    const date = new Date(this.local);
    if (months !== 0) {
      const day = date.getUTCDate();
      date.setUTCMonth(date.getUTCMonth() + sign * months + 1, 0);
      date.setUTCDate(Math.min(day, date.getUTCDate()));
    }
    const whole = Math.floor(sign * milliseconds);
    const nanoseconds = this.nanoseconds + Math.round((sign * milliseconds - whole) * 1e6);
    const local = date.getTime() + whole + Math.floor(nanoseconds / 1e6);
    return Moment.at(this.type, local, this.offset, nanoseconds % 1e6);
  }

  toString(): string {
    const day = Math.floor(this.local / DAY);
    if (this.type === 'date') return dateText(day) + this.zoneText;
    const seconds = Math.floor((this.local - day * DAY) / 1000);
    const fraction = this.fraction;
    const time = `${twoDigits(seconds / 3600)}:${twoDigits((seconds / 60) % 60)}:${twoDigits(seconds % 60)}`;
    return (
      (this.type === 'time' ? '' : `${dateText(day)}T`) + time + (fraction && `.${fraction}`) + this.zoneText
    );
  }
}

const twoDigits = (value: number) => (value < 10 ? '0' : '') + Math.floor(value);

// `toISOString` is slow, and nearly every time that is written falls on the same day as the last.
let latestDate = { day: NaN, text: '' };

function dateText(day: number): string {
  if (day !== latestDate.day) {
    const date = new Date(day * DAY);
    const year = date.getUTCFullYear();
    const text =
      (year < 0 ? '-' : '') + String(Math.abs(year)).padStart(4, '0') + date.toISOString().slice(-20, -14);
    latestDate = { day, text };
  }
  return latestDate.text;
}

const DATE = String.raw`(?<year>-?(?:[1-9]\d{4,5}|\d{4}))-(?<month>\d\d)-(?<day>\d\d)`;
const TIME = String.raw`(?<hour>\d\d):(?<minute>[0-5]\d):(?<second>[0-5]\d)(?:\.(?<fraction>\d+))?`;
const ZONE = String.raw`(?<zone>Z|[+-](?:(?:0\d|1[0-3]):[0-5]\d|14:00))?`;
const FORMS = {
  dateTime: new RegExp(`^${DATE}T${TIME}${ZONE}$`),
  date: new RegExp(`^${DATE}${ZONE}$`),
  time: new RegExp(`^${TIME}${ZONE}$`),
};

function minutesEast(zone: string): number {
  if (zone === 'Z') return 0;
  const minutes = Number(zone.slice(1, 3)) * 60 + Number(zone.slice(4));
  return zone.startsWith('-') ? 0 - minutes : minutes;
}

export function parseMoment(text: string, type: MomentType): Moment | undefined {
  const fields = FORMS[type].exec(text)?.groups;
  if (!fields) return undefined;
  const { year = 1970, month = 1, day = 1, hour = 0, minute = 0, second = 0, fraction = '', zone } = fields;
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  if (date.getUTCMonth() !== Number(month) - 1) return undefined;
  const nanoseconds = Number(fraction.slice(0, 9).padEnd(9, '0'));
  const time = ((Number(hour) * 60 + Number(minute)) * 60 + Number(second)) * 1000;
  if (time > DAY || (time === DAY && nanoseconds > 0)) return undefined;
  const local = date.getTime() + time + Math.floor(nanoseconds / 1e6);
  return Moment.at(type, local, zone === undefined ? zone : minutesEast(zone), nanoseconds % 1e6);
}

/** `a − b` in milliseconds. `zone` is XPath's implicit timezone, which matters if just one of them has none. */
export function millisecondsBetween(a: Moment, b: Moment, zone: string): number {
  const alike = (a.offset === undefined) === (b.offset === undefined);
  const whole = alike ? a.instant - b.instant : a.instantIn(zone) - b.instantIn(zone);
  return whole + (a.nanoseconds - b.nanoseconds) / 1e6;
}

/** Orders two moments. A date with a zone and one without give NaN if some zone would make them equal, as in XML Schema. */
export function compareMoments(a: Moment, b: Moment, zone: string): number {
  const mixedDates = a.type === 'date' && (a.offset === undefined) !== (b.offset === undefined);
  if (mixedDates && Math.abs(a.instant - b.instant) <= 14 * 60 * MINUTE) return NaN;
  return millisecondsBetween(a, b, zone);
}
