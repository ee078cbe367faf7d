/** Reads the times that messages carry. */
import type { CarriedTime, Remark } from './format.js';
import { excerpt } from './text.js';

const ISO =
  /^(\d{4})[-/](\d\d?)[-/](\d\d?)[T_ ](\d\d?):(\d\d?)(?::(\d\d?)(?:[.,](\d+))?)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$/i;
const EPOCH = /^\d{1,19}(?:\.\d{1,9})?$/;

/** The milliseconds of a date and time as if they were in UTC, or `undefined` if there is no such date or time. */
export function calendarTime(
  [year, month, day]: readonly [number, number, number],
  [hour, minute, second]: readonly [number, number, number],
  fraction = '',
): number | undefined {
  const midnight = Date.UTC(year, month - 1, day);
  const dayExists = month >= 1 && month <= 12 && day >= 1 && midnight < Date.UTC(year, month, 1);
  // 24:00 ends a day, and :60 is a leap second.
  const timeExists = (hour < 24 && minute < 60 && second <= 60) || (hour === 24 && minute + second === 0);
  if (!dayExists || !timeExists) return undefined;
  return midnight + ((hour * 60 + minute) * 60 + second) * 1000 + Number(fraction.slice(0, 3).padEnd(3, '0'));
}

/** Applies a zone written as `Z`, `UTC`, `+01`, `+0100` or `+01:00`; without one the time stays local. */
export function inZone(local: number, zone: string | undefined): CarriedTime {
  if (zone === undefined) return { local };
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d?):?(\d\d)?$/.exec(zone) ?? [];
  return local - (sign === '-' ? -60_000 : 60_000) * (+hours * 60 + +minutes);
}

/** Converts a count since 1970 to milliseconds. Its size tells whether it is in seconds, or milli-, micro- or nanoseconds. */
export function epochTime(count: number): number {
  if (count < 1e11) return Math.floor(Math.round(count * 1e6) / 1000);
  return Math.floor(count < 1e14 ? count : count < 1e17 ? count / 1e3 : count / 1e6);
}

/** Reads a time written in ISO 8601, or as a count since 1970. */
export function readTime(value: unknown): CarriedTime | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? epochTime(value) : undefined;
  if (typeof value !== 'string') return undefined;
  const parts = ISO.exec(value);
  if (parts) {
    const [, year, month, day, hour, minute, second = 0, fraction, zone] = parts;
    const local = calendarTime([+year!, +month!, +day!], [+hour!, +minute!, +second], fraction);
    return local === undefined ? undefined : inZone(local, zone);
  }
  if (!EPOCH.test(value)) return undefined;
  // Nanoseconds pass 2⁵³, so their last digits are cut off before a double can round them up.
  return /^\d{18}/.test(value) ? Math.floor(parseInt(value.slice(0, -6))) : epochTime(Number(value));
}

/** The warning for a time that `readTime` has not read. A time of day alone gets none, since it could date nothing. */
export function unreadTime(value: unknown): Remark | undefined {
  if (typeof value !== 'string' || !/\d/.test(value) || /^\d\d?:[\d:.]+(?: ?[ap]m)?$/i.test(value))
    return undefined;
  return {
    reason: 'time not read',
    detail: `the time ${excerpt(value)} cannot be read, and gave way to the time of arrival; send it as 2026-03-10T12:00:00Z, or as seconds since 1970`,
  };
}
