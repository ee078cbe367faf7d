/** Days, weeks and months as a time zone's clocks have them. A week begins on Monday. */
import { DAY } from '../model/duration.js';
import { instantOfLocal, localOf } from './local-time.js';

export type CalendarUnit = 'day' | 'week' | 'month';

/** The instant that begins the day, week or month in which `instant` lies, or the one that is `later` after it. */
export function startOf(unit: CalendarUnit, instant: number, zone: string, later = 0): number {
  const date = new Date(Math.floor(localOf(instant, zone) / DAY) * DAY);
  if (unit === 'month') date.setUTCMonth(date.getUTCMonth() + later, 1);
  else if (unit === 'day') date.setUTCDate(date.getUTCDate() + later);
  else date.setUTCDate(date.getUTCDate() - ((date.getUTCDay() + 6) % 7) + 7 * later);
  return instantOfLocal(date.getTime(), zone);
}

/** As in `2026-04-30`. */
export const dateOf = (instant: number, zone: string) =>
  new Date(localOf(instant, zone)).toISOString().slice(0, 10);

const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);

/** As in `April 2026`, `2026-04-06 to 2026-04-12`, or with the times of day if it is not whole days. */
export function periodName(from: number, until: number, zone: string): string {
  const local = (instant: number) => new Date(localOf(instant, zone));
  if (from === startOf('month', from, zone) && until === startOf('month', from, zone, 1))
    return `${MONTHS[local(from).getUTCMonth()]} ${local(from).getUTCFullYear()}`;
  const ends = [from, until].every((instant) => instant === startOf('day', instant, zone))
    ? [dateOf(from, zone), dateOf(until - 1, zone)]
    : [from, until].map((instant) => local(instant).toISOString().slice(0, 16).replace('T', ' '));
  return [...new Set(ends)].join(' to ');
}
