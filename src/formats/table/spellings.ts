/** Forms of time that only a whole column can identify, such as `1330` under `Time`, or `2026031313`. */
import { normaliseName } from '../../model/reading.js';
import { splitUnit } from '../units.js';

/** Rewrites a cell of such a column in a form that `readMoment` understands. */
export type Spelling = (cell: string) => string;

const HOURS = /^(?:hour|hr|stunde|heure|hora|ora|uur)$/;
const CLOCK = /^(?:time|hhmm|hhmmss|zeit|uhrzeit|tijd|tid|aika|klo)$/;
const DATE_AND_HOUR = /^(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[01]\d|2[0-3])$/;

const keyOf = (name: string) => normaliseName(name.split(/[([]/, 1)[0]!);

export const isClockName = (name: string) => [HOURS, CLOCK].some((names) => names.test(keyOf(name)));

function ofDayFraction(cell: string): string {
  const seconds = Math.round(Number(cell.replace(',', '.')) * 86_400);
  return [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor).join(':');
}

/** Finds the form of a column that is named as a time of day, in a table whose dates have no time. */
export function clockSpelling(
  name: string,
  cells: readonly string[],
  names: readonly string[],
): Spelling | undefined {
  // `Time (s)` counts from a start, and an hour beside minutes is only a part of the time.
  if (splitUnit(name).unit !== undefined || names.some((other) => keyOf(other) === 'minute'))
    return undefined;
  const all = (form: RegExp) => cells.every((cell) => form.test(cell));
  const some = (form: RegExp) => cells.some((cell) => form.test(cell));
  if (HOURS.test(keyOf(name)) && all(/^(?:[01]?\d|2[0-4])$/)) return (cell) => `${cell}:00`;
  if (all(/^\d\d?\.[0-5]\d(?:\.[0-5]\d)?$/)) return (cell) => cell;
  if (all(/^0(?:[.,]\d+)?$/)) return ofDayFraction;
  if (all(/^[0-2]\d[0-5]\d[0-5]\d$/)) return (cell) => cell.replace(/^(..)(..)/, '$1:$2:');
  if (all(/^\d?$|^\d{0,2}[0-5]\d$/) && some(/^\d{3}/))
    return (cell) => cell.padStart(4, '0').replace(/..$/, ':$&');
  return undefined;
}

/** Weather services write the date and hour as ten digits, which could also pass for seconds since 1970. */
export const dateSpelling = (cells: readonly string[]): Spelling | undefined =>
  cells.every((cell) => DATE_AND_HOUR.test(cell)) ? (cell) => `${cell}00` : undefined;
