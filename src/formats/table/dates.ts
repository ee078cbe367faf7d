/** Dates and times as people and spreadsheets spell them. */
import { DAY } from '../../model/duration.js';
import type { CarriedTime } from '../format.js';
import { calendarTime, inZone, readTime } from '../time.js';
import { ABBREVIATION, asOffset, SHARED_ABBREVIATION, sharedZoneIn } from './zones.js';

export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

const LONGEST = 96;

const CLOCK = String.raw`(\d\d?)[:.h](\d\d?)(?:[:.](\d\d?)(?:[.,:](\d+))?)?\s?(?:([ap])(?:\.? ?m\.?)?|Uhr)?`;
const ZONE = String.raw`(Z|(?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?)?|[+-]\d\d(?::?\d\d)?|${ABBREVIATION}|${SHARED_ABBREVIATION})`;
const TIME_OF_DAY = new RegExp(String.raw`^(?:T|_|-|,? (?:at |- )?)?${CLOCK} ?${ZONE}?$`, 'i');

const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i;
const FIGURES = /^(\d{4}|\d\d?)([-/.]|[年]) ?(\d\d?)(?:\2|月) ?(\d{4}|\d\d?)[日.]?(?!\d)/;
const DAY_THEN_NAME = /^(\d{4}|\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(\p{L}{3,9})\.?,?[-/ ]?(\d{4}|\d\d)(?![\d:])/u;
const NAME_THEN_DAY = /^(\p{L}{3,9})\.?[-/ ](\d\d?)(?:st|nd|rd|th)?,?[-/ ](\d{4}|\d\d)(?![\d:])/u;
/** What `date` and C's `ctime` print: the year comes last. */
const YEAR_LAST = /^(\p{L}{3} \d\d?) (\d\d:\d\d:\d\d(?: [A-Z]{3,4})?) (\d{4})$/u;
const COMPACT = /^((?:19|20)\d\d)(\d\d)(\d\d)(?:[T_ -]?(\d\d):?(\d\d):?(\d\d)?(Z|[+-]\d{4})?)?$/;

/** The day that spreadsheets and databases put before a time of day that has none. */
const DAY_ZERO =
  /^(?:1899-12-3[01]|1900-01-0[01]|12\/3[01]\/1899|3[01][./]12[./]1899|0?[01][./]0?[01][./]1900)[T ]/;
/** Chinese, Japanese and Korean put the half of the day first. */
const HALF_FIRST = /(?:(上午|午前|오전)|下午|午後|오후) ?([\d:]+)$/;
/** JavaScript follows an offset with its zone's name. */
const ZONE_NAME = /(?<=[+-]\d{4}) \(.*\)$/;

const plain = (cell: string) =>
  cell
    .replace(/\s+/g, ' ')
    .replace(DAY_ZERO, '')
    .replace(ZONE_NAME, '')
    .replace(HALF_FIRST, (_, morning: unknown, clock: string) => `${clock} ${morning ? 'AM' : 'PM'}`);

// English, then German, French, Spanish, Italian and Dutch where they differ.
const MONTHS = [
  /^(?:jan|jän|ene|gen)/,
  /^(?:feb|fév)/,
  /^(?:mar|mär|mrz|mrt|maa)/,
  /^(?:apr|avr|abr)/,
  /^(?:may|mai|mag|mei)/,
  /^(?:jun|juin|giu)/,
  /^(?:jul|juil|lug)/,
  /^(?:aug|aoû|ago)/,
  /^(?:sep|set)/,
  /^(?:oct|okt|ott)/,
  /^nov/,
  /^(?:dec|dez|déc|dic)/,
];
const monthNamed = (name: string) => MONTHS.findIndex((month) => month.test(name.toLowerCase())) + 1;

/** A date as a cell has it. Its figures are in year, month, day order, unless it is `ambiguous`: then they are as written. */
export interface WrittenDate {
  readonly figures: readonly [number, number, number];
  /** Set if the order of the figures is not known. It says what stands between them. */
  readonly ambiguous?: 'dots' | 'other';
  /** What follows the date. */
  readonly rest: string;
}

export function writtenDate(cell: string): WrittenDate | undefined {
  if (cell.length > LONGEST) return undefined;
  const text = plain(cell).replace(WEEKDAY, '').replace(YEAR_LAST, '$1 $3 $2');
  const compact = COMPACT.exec(text);
  if (compact) {
    const [, year, month, day, hour, minute, second = '00', zone = ''] = compact;
    return { figures: [+year!, +month!, +day!], rest: hour ? `${hour}:${minute}:${second}${zone}` : '' };
  }
  const parts = FIGURES.exec(text) ?? DAY_THEN_NAME.exec(text) ?? NAME_THEN_DAY.exec(text);
  if (!parts) return undefined;
  const rest = text.slice(parts[0].length);
  if (rest !== '' && !TIME_OF_DAY.test(rest)) return undefined;
  const [, first = '', second = '', third = '', fourth] = parts;
  if (fourth !== undefined) {
    const ambiguous = first.length === 4 ? undefined : second === '.' ? 'dots' : 'other';
    return ambiguous && fourth.length === 1
      ? undefined
      : { figures: [+first, +third, +fourth], ambiguous, rest };
  }
  const [month, day] = /^\d/.test(first) ? [monthNamed(second), first] : [monthNamed(first), second];
  if (month === 0) return undefined;
  return { figures: day.length === 4 ? [+day, month, +third] : [+third, month, +day], rest };
}

export const isTimeOfDay = (cell: string) =>
  cell.length <= LONGEST && /[:h]/.test(cell) && TIME_OF_DAY.test(plain(cell));

/** Whether a cell is a count of seconds, or milli-, micro- or nanoseconds, since 1970 that falls between 2001 and 2096. */
export const isEpoch = (cell: string) =>
  /^[1-3]\d{9}(?:\d{3}){0,3}(?:[.,]\d+)?$/.test(cell) || /^[1-3][.,]\d+e\+?(?:0?9|12)$/i.test(cell);

/** Whether a cell is a count since 1970 that a spreadsheet has rounded, as in `1.77341E+12`. */
export const isRoundedEpoch = (cell: string) => /^[1-3][.,]\d{1,5}E\+(?:09|12)$/.test(cell);

/** Whether a cell is a spreadsheet's count of days since 1899 that falls between 1982 and 2064. */
export const isSerial = (cell: string) => /^[3-5]\d{4}(?:[.,]\d+)?$/.test(cell);

/** Reads a row's time from its date cell. `clock` is the time of day if that has a column of its own, and else empty. */
export function readMoment(cell: string, clock: string, order: DateOrder): CarriedTime | undefined {
  if (clock === '' && cell.length > 10 && cell[4] === '-') {
    const iso = readTime(cell);
    if (iso !== undefined) return iso;
  }
  const date = writtenDate(cell);
  if (!date) {
    const number = Number(cell.replace(',', '.'));
    if (isEpoch(cell)) return readTime(/^\d+$/.test(cell) ? cell : number);
    if (!isSerial(cell)) return undefined;
    // Spreadsheets save too few digits for fractions of a second.
    const local = Date.UTC(1899, 11, 30) + Math.round((number * DAY) / 1000) * 1000;
    return clock === '' ? { local } : readMoment(new Date(local).toISOString().slice(0, 10), clock, order);
  }

  const [a, b, c] = date.figures;
  const [year, month, day] =
    !date.ambiguous || order === 'ymd' ? [a, b, c] : order === 'dmy' ? [c, b, a] : [c, a, b];
  const rest = clock === '' ? date.rest : plain(clock);
  const parts = rest === '' ? [] : rest.length > LONGEST ? null : TIME_OF_DAY.exec(rest);
  if (!parts) return undefined;
  const [, hour = 0, minute = 0, second = 0, fraction, half, zone] = parts;
  const hours = half === undefined ? +hour : (+hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0);
  const fullYear = year >= 100 ? year : year + (year < 70 ? 2000 : 1900);
  const local = calendarTime([fullYear, month, day], [hours, +minute, +second], fraction);
  return local === undefined ? undefined : inZone(local, sharedZoneIn(rest) ? undefined : asOffset(zone));
}

/** A time's milliseconds, in whichever zone it is. That is enough to compare the rows of one table. */
export const localOf = (moment: CarriedTime | undefined) =>
  typeof moment === 'object' ? moment.local : moment;
