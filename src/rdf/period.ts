/** Weekly periods of local time, such as `Mon-Fri 19:00-07:00`. */
import { DAY } from '../model/duration.js';
import { instantOfLocal, localOf, parseTimeOfDay } from './local-time.js';

export const WEEKDAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'] as const;
const FULL_NAMES = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];
const EVERY_DAY: ReadonlySet<number> = new Set(WEEKDAYS.keys());

/** Monday is 0. `day` counts from the first of January 1970, a Thursday. */
export const weekdayOf = (day: number) => (((day + 3) % 7) + 7) % 7;

export interface WeeklyPeriod {
  /** The weekdays on which the period starts. */
  readonly days: ReadonlySet<number>;
  /** Milliseconds after the midnight of the day on which it starts; `end` may lie in the next day. */
  readonly start: number;
  readonly end: number;
}

function parseDays(text: string): ReadonlySet<number> | undefined {
  if (text === '') return EVERY_DAY;
  const days = new Set<number>();
  for (const range of text.toLowerCase().split(',')) {
    const ends = range
      .split('-')
      .map((name) => name.trim())
      .map((name) => FULL_NAMES.findIndex((full) => name.length >= 3 && full.startsWith(name)));
    const [first = -1, last = first] = ends;
    if (ends.length > 2 || ends.includes(-1)) return undefined;
    for (let step = 0; step <= (last - first + 7) % 7; step++) days.add((first + step) % 7);
  }
  return days;
}

/** Splits `Mon-Fri 08:00-17:00` or `Sat 16:00` into its weekdays and the rest. */
export function splitDays(text: string): { days: ReadonlySet<number> | undefined; times: string } {
  const digit = text.search(/\d|$/);
  return { days: parseDays(text.slice(0, digit).trim()), times: text.slice(digit).trim() };
}

export function parsePeriod(text: string): WeeklyPeriod | undefined {
  const { days, times } = splitDays(text);
  if (!days || text.trim() === '') return undefined;
  if (times === '') return { days, start: 0, end: DAY };
  const [from = '', to = '', ...rest] = times.split('-').map((time) => time.trim());
  const start = parseTimeOfDay(from);
  const end = to === '24:00' ? 0 : parseTimeOfDay(to);
  if (start === undefined || end === undefined || rest.length > 0) return undefined;
  return { days, start, end: end > start ? end : end + DAY };
}

/** Whether the instant is in the period, which includes its start and not its end. */
export function inPeriod(instant: number, { days, start, end }: WeeklyPeriod, zone: string): boolean {
  const today = Math.floor(localOf(instant, zone) / DAY);
  return [today, today - 1].some(
    (day) =>
      days.has(weekdayOf(day)) &&
      instantOfLocal(day * DAY + start, zone) <= instant &&
      instant < instantOfLocal(day * DAY + end, zone),
  );
}
