import { getTimes } from 'suncalc';
import { DAY } from '../model/duration.js';
import { instantOfLocal } from './local-time.js';

/** In degrees north and east. */
export type Location = readonly [latitude: number, longitude: number];

export type SunEvent = 'sunrise' | 'sunset';

const wholeSecond = (time: Date) => Math.round(time.getTime() / 1000) * 1000;

/**
 * Gives the instant `offset` after the sunrise or sunset of a local day. A day on which the sun does not set lasts from
 * one solar midnight to the next, and one on which it does not rise has no length. Neither has an event to offset from.
 */
export function sunTime(event: SunEvent, offset: number, day: number, zone: string, at: Location): number {
  const timesOf = (localDay: number) =>
    getTimes(new Date(instantOfLocal((localDay + 0.5) * DAY, zone)), ...at);
  const times = timesOf(day);
  const time = times[event];
  if (time) return wholeSecond(time) + offset;
  if (times.alwaysDown) return wholeSecond(times.solarNoon);
  return wholeSecond(event === 'sunrise' ? times.nadir : timesOf(day + 1).nadir);
}
