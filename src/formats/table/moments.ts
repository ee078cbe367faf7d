/** The time of a row, from the one or more cells that hold it. */
import { DAY } from '../../model/duration.js';
import { normaliseName } from '../../model/reading.js';
import type { CarriedTime } from '../format.js';
import type { TimeColumns } from './columns.js';
import { readMoment, type DateOrder } from './dates.js';

export function momentIn(
  cells: readonly string[],
  { date, clock, half, spelling }: TimeColumns,
  order: DateOrder,
): CarriedTime | undefined {
  const written = cells[clock ?? date];
  if (!written) return undefined;
  const spelt = (spelling?.(written) ?? written) + (half === undefined ? '' : ` ${cells[half] || '?'}`);
  return clock === undefined ? readMoment(spelt, '', order) : readMoment(cells[date] ?? '', spelt, order);
}

const PARTS = {
  year: /^(?:year|yr|yyyy|jahr)(?:_rtm)?$/,
  month: /^(?:month|mon|mo|monat)$/,
  day: /^(?:day|dd|tag|doy|jday|day_of_year|julian_day)(?:_rtm)?$/,
  hour: /^(?:hour|hr|hh|stunde)$/,
  minute: /^(?:minute|min)$/,
  second: /^(?:second|sec)$/,
  clock: /^(?:hhmm|hour_minute|hourminute|hr_min|hrmin)(?:_rtm)?$/,
};
type Part = keyof typeof PARTS;

const LONGEST_NAME = 32;
const twoDigits = (cell = '0') => cell.padStart(2, '0');

/**
 * If the first of these lines is a header that has the year and the day in columns of their own, this gives a function that joins a line's parts of
 * the time into the year's cell, and empties the others. With no month, the day is that of the year.
 */
export function dateJoiner([header = [], ...rows]: readonly (readonly string[])[]):
  ((cells: readonly string[]) => readonly string[]) | undefined {
  const keys = header.map((cell) => normaliseName(cell.slice(0, LONGEST_NAME)));
  const at = new Map<Part, number>();
  for (const [part, names] of Object.entries(PARTS)) {
    const index = keys.findIndex((key) => names.test(key));
    // `Min` is a minimum, unless it follows the hour.
    if (index >= 0 && (part !== 'minute' || index - 1 === at.get('hour'))) at.set(part as Part, index);
  }
  const yearAt = at.get('year');
  if (yearAt === undefined || !at.has('day')) return undefined;
  const taken = new Set(at.values());
  const isCompact =
    at.has('clock') || rows.some((cells) => /^\d\d?:?\d\d$/.test(cells[at.get('hour') ?? -1] ?? ''));

  function joined(cells: readonly string[]): string {
    const cell = (part: Part) => cells[at.get(part) ?? -1]?.trim();
    const [year = '', day = ''] = [cell('year'), cell('day')];
    if (PARTS.year.test(normaliseName(year))) return 'Date';
    if (!/^\d{4}$/.test(year) || !/^\d{1,3}$/.test(day)) return `${year} ${day}`.trim();
    const date = at.has('month')
      ? `${year}-${cell('month')}-${day}`
      : new Date(Date.UTC(+year, 0) + (+day - 1) * DAY).toISOString().slice(0, 10);
    if (!date.startsWith(year)) return `${year} ${day}`;
    if (!at.has('hour') && !at.has('clock')) return date;
    const clock = isCompact
      ? (cell('clock') ?? cell('hour') ?? '').replace(':', '').padStart(4, '0').replace(/..$/, ':$&')
      : `${cell('hour')}:${twoDigits(cell('minute'))}`;
    return `${date} ${clock}:${twoDigits(cell('second'))}`;
  }
  return (cells) =>
    cells.map((cell, index) => (index === yearAt ? joined(cells) : taken.has(index) ? '' : cell));
}
