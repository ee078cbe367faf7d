/** Wall-clock time in an IANA zone. A "local" number counts the written date and time as if they were UTC. */
import { DAY } from '../model/duration.js';

const MINUTE = 60_000;
const REMEMBERED_MINUTES = 512;

// Asking Intl takes microseconds, and every device of an alert asks about the same few instants.
const zones = new Map<string, { format: Intl.DateTimeFormat; offsets: Map<number, number> }>();

/** The zone's offset at an instant, in milliseconds east of UTC. */
export function offsetAt(instant: number, timeZone: string): number {
  if (timeZone === 'UTC') return 0;
  let zone = zones.get(timeZone);
  if (!zone) {
    const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    zones.set(timeZone, (zone = { format, offsets: new Map() }));
  }
  const minute = Math.floor(instant / MINUTE);
  let offset = zone.offsets.get(minute);
  if (offset === undefined) {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(zone.format.format(instant)) ?? [];
    offset = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE;
    if (zone.offsets.size >= REMEMBERED_MINUTES) zone.offsets.clear();
    zone.offsets.set(minute, offset);
  }
  return offset;
}

export const localOf = (instant: number, zone: string) => instant + offsetAt(instant, zone);

/**
 * The instant of a local time. A time that autumn repeats gives its first instant; one that spring skips gives the
 * instant of the jump.
 */
export function instantOfLocal(local: number, zone: string): number {
  const ifBefore = local - offsetAt(local - DAY, zone);
  const ifAfter = local - offsetAt(local + DAY, zone);
  if (localOf(ifBefore, zone) === local) return ifBefore;
  if (localOf(ifAfter, zone) === local) return ifAfter;
  let [early, late] = [Math.floor(ifAfter / MINUTE), Math.ceil(ifBefore / MINUTE)];
  while (late - early > 1) {
    const middle = Math.floor((early + late) / 2);
    if (localOf(middle * MINUTE, zone) < local) early = middle;
    else late = middle;
  }
  return late * MINUTE;
}

/** Milliseconds since midnight in `HH:MM` or `HH:MM:SS`. */
export function parseTimeOfDay(text: string): number | undefined {
  const parts = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/.exec(text);
  return parts ? ((Number(parts[1]) * 60 + Number(parts[2])) * 60 + Number(parts[3] ?? 0)) * 1000 : undefined;
}

/** The first instant strictly after `after` at which the zone's clocks reach that time of day. */
export function nextLocalTime(after: number, timeOfDay: string, zone: string): number | undefined {
  const time = parseTimeOfDay(timeOfDay);
  if (time === undefined) return undefined;
  for (let day = Math.floor(localOf(after, zone) / DAY); ; day++) {
    const instant = instantOfLocal(day * DAY + time, zone);
    if (instant > after) return instant;
  }
}
