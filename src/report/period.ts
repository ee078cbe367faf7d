/** The time that a report covers, and its days. */
import { DAY } from '../model/duration.js';
import { Problem } from '../model/problem.js';
import { dateOf, startOf } from '../rdf/calendar.js';
import { instantOfLocal } from '../rdf/local-time.js';

/** In milliseconds since 1970 UTC. It holds `from` and not `until`. */
export interface Period {
  readonly from: number;
  readonly until: number;
}

export interface LocalDay extends Period {
  readonly date: string;
}

interface PeriodChoice {
  readonly month?: string | undefined;
  readonly since?: number | undefined;
  readonly until?: number | undefined;
}

const MOST_YEARS = 100;

/** Without `until` it ends now, and without `since` it begins with the month in which it ends. */
export function periodOf({ month, since, until }: PeriodChoice, now: number, zone: string): Period {
  if (month !== undefined && (since ?? until) !== undefined)
    throw new Problem('give either a month, or `since` and `until`');
  const end = until ?? now;
  const period =
    month === undefined
      ? { from: since ?? startOf('month', end - 1, zone), until: end }
      : monthOf(month, now, zone);
  if (period.from > now) throw new Problem(`the period has not begun: today is ${dateOf(now, zone)}`);
  if (period.from >= period.until) throw new Problem('`since` must be earlier than `until`');
  if (period.until - period.from > MOST_YEARS * 366 * DAY)
    throw new Problem(`a report covers at most ${MOST_YEARS} years`);
  return period;
}

function monthOf(month: string, now: number, zone: string): Period {
  const [, year, number] = /^([1-9]\d{3})-(0?[1-9]|1[0-2])$/.exec(month) ?? [];
  if (year === undefined && month !== 'last')
    throw new Problem(`${JSON.stringify(month)} is no month; give one such as 2026-04, or the word last`);
  const from =
    year === undefined
      ? startOf('month', now, zone, -1)
      : instantOfLocal(Date.UTC(Number(year), Number(number) - 1), zone);
  return { from, until: startOf('month', from, zone, 1) };
}

/** The first and the last are cut to the period. */
export function daysOf(period: Period, zone: string): LocalDay[] {
  const days: LocalDay[] = [];
  for (let from = period.from; from < period.until; from = days.at(-1)!.until)
    days.push({
      date: dateOf(from, zone),
      from,
      until: Math.min(startOf('day', from, zone, 1), period.until),
    });
  return days;
}

/** How long two stretches of time have in common. */
export const overlap = (a: Period, b: Period) =>
  Math.max(0, Math.min(a.until, b.until) - Math.max(a.from, b.from));
