/** Weekly periods of local time, such as `Mon-Fri 19:00-07:00` or `sunset+30m-sunrise`. */
import { DAY, parseDuration } from '../model/duration.js';
import { instantOfLocal, localOf, parseTimeOfDay } from './local-time.js';
import { sunTime, type Location, type SunEvent } from './sun.js';

export const WEEKDAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'] as const;
const FULL_NAMES = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];
const EVERY_DAY: ReadonlySet<number> = new Set(WEEKDAYS.keys());

/** Monday is 0. `day` counts from the first of January 1970, a Thursday. */
export const weekdayOf = (day: number) => (((day + 3) % 7) + 7) % 7;

export const PERIOD_ADVICE =
  'write it like "19:00-07:00", "Mon-Fri 08:00-17:00", "Sat,Sun" or "sunset+30m-sunrise"';

export const NEEDS_LOCATION =
  'the times of the sun depend on where the gateway is; ' +
  'add its latitude and longitude to the configuration, as in location: [52.5, 13.4]';

const NOON = DAY / 2;
/** In `sunrise-02:00`, a time before this belongs to the night that follows. */
const END_OF_NIGHT = DAY / 6;

/** The start or the end of a period: `time` milliseconds after the sun's event, or else after midnight. */
export interface Edge {
  readonly sun?: SunEvent;
  readonly time: number;
}

export interface WeeklyPeriod {
  /** The weekdays on which the period starts. */
  readonly days: ReadonlySet<number>;
  readonly start: Edge;
  readonly end: Edge;
  /** Whether it ends on the day after it starts. */
  readonly overnight: boolean;
}

export const followsSun = ({ start, end }: WeeklyPeriod) => Boolean(start.sun ?? end.sun);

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
  const times = text.search(/\d|sunrise|sunset|$/i);
  return { days: parseDays(text.slice(0, times).trim()), times: text.slice(times).trim() };
}

const EDGE = String.raw`[\d:]+|sun(?:rise|set)(?:\s*[+-]\s*[\d.]+[a-z][\da-z.]*)?`;
const EDGES = new RegExp(String.raw`^(${EDGE})\s*-\s*(${EDGE})$`);

function parseEdge(text: string): Edge | undefined {
  const [, sun, sign, amount] = /^(sunrise|sunset)\s*([+-]?)\s*(.*)$/.exec(text) ?? [];
  const time = sun ? parseDuration(amount || '0s') : parseTimeOfDay(text);
  if (time === undefined || (sun && time > NOON)) return undefined;
  return { sun: sun as SunEvent | undefined, time: sign === '-' ? -time : time };
}

/** The answer is the same all year, so `sunset-22:00` is empty where the sun sets later, and does not last a whole day. */
function isOvernight(start: Edge, end: Edge): boolean {
  if (start.sun === end.sun) return end.time <= start.time;
  if (!end.sun && end.time < END_OF_NIGHT) return true;
  const isLate = ({ sun, time }: Edge) => (sun ? sun === 'sunset' : time >= NOON);
  return isLate(start) && !isLate(end);
}

export function parsePeriod(text: string): WeeklyPeriod | undefined {
  const { days, times } = splitDays(text);
  if (!days || text.trim() === '') return undefined;
  const [, from = '', to = ''] = EDGES.exec(times.toLowerCase() || '00:00-24:00') ?? [];
  const [start, end] = [parseEdge(from), parseEdge(to === '24:00' ? '00:00' : to)];
  return start && end && { days, start, end, overnight: isOvernight(start, end) };
}

/** Where a period is. `location` is needed only if it follows the sun. */
export interface Place {
  readonly zone: string;
  readonly location?: Location;
}

/** Gives the instants at which the period starts and ends, on the days around an instant. */
function edgesAround(instant: number, period: WeeklyPeriod, { zone, location }: Place) {
  const today = Math.floor(localOf(instant, zone) / DAY);
  const on = ({ sun, time }: Edge, day: number) =>
    sun ? sunTime(sun, time, day, zone, location!) : instantOfLocal(day * DAY + time, zone);
  // An offset may move the sun's event into another day.
  return (followsSun(period) ? [-2, -1, 0, 1] : [-1, 0])
    .map((days) => today + days)
    .filter((day) => period.days.has(weekdayOf(day)))
    .map((day) => [on(period.start, day), on(period.end, day + Number(period.overnight))] as const);
}

/** Whether the instant is in the period, which includes its start and not its end. */
export function inPeriod(instant: number, period: WeeklyPeriod, place: Place): boolean {
  return edgesAround(instant, period, place).some(([start, end]) => start <= instant && instant < end);
}

/** Gives the next instant at which the period starts or ends, or the instant a day later if that comes first. */
export function nextEdge(instant: number, period: WeeklyPeriod, place: Place): number {
  const edges = [instant, instant + DAY].flatMap((near) => edgesAround(near, period, place).flat());
  return Math.min(instant + DAY, ...edges.filter((edge) => edge > instant));
}
