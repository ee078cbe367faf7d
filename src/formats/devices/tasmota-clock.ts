/**
 * Tasmota writes its time with no zone. A device keeps the source's zone if it was set to that, and UTC+1 all year
 * if it was not. A report that is new by one of these clocks shows which the device keeps.
 */
import type { CarriedTime, DecodeContext } from '../format.js';

const CLOCKS = ['zone', 'factory'] as const;

interface ClockNote {
  readonly clock: (typeof CLOCKS)[number];
  /** When the first of the reports came that have since been new by the other clock. */
  readonly doubted?: number;
}

const FACTORY_OFFSET = 3_600_000;
const NEW_WITHIN = 120_000;
/**
 * A report from a broker's backlog can look new by the wrong clock, but a backlog comes all at once. So a known clock
 * changes only when reports that came this far apart agree.
 */
const CONFIRMED_AFTER = 5000;

export function deviceTime(
  time: CarriedTime | undefined,
  sender: string,
  { zone, arrival, notes }: DecodeContext,
): CarriedTime | undefined {
  if (typeof time !== 'object') return time;
  const by = { zone: zone.nearest(time.local, arrival), factory: time.local - FACTORY_OFFSET };
  // A time in the source's zone stays local, since intake tells the two hours apart that autumn repeats.
  const read = { zone: time, factory: by.factory };
  const subject = `clock ${sender}`;
  const known = notes.get(subject) as ClockNote | undefined;
  if (by.zone === by.factory) return read[known?.clock ?? 'zone'];
  const shown = CLOCKS.find((clock) => Math.abs(by[clock] - arrival) <= NEW_WITHIN);
  if (shown === undefined) return read[known?.clock ?? 'zone'];
  if (known && known.clock !== shown && arrival - (known.doubted ?? arrival) < CONFIRMED_AFTER) {
    notes.set(subject, { doubted: arrival, ...known });
    return read[known.clock];
  }
  if (known?.clock !== shown || known.doubted !== undefined) notes.set(subject, { clock: shown });
  return read[shown];
}
