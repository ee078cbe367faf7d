/**
 * A time that cannot be right gives way to the arrival, but the spacing of such times still holds. So trails keep the
 * time that the device claimed. These functions say when that is of no use.
 */
import { DAY } from '../model/duration.js';
import type { Trail, TrailReading } from './trails.js';

const YEAR = 365 * DAY;
/** An earlier time may be a count since the device started, in any unit. */
const EARLIEST_DATE = Date.UTC(1999, 0);
/** Milliseconds that are read as seconds run 1,000 times too fast. */
const COUNTER_SPEED = 500;

export const lastToCome = ({ seen, unseen }: Trail): TrailReading | undefined =>
  (unseen.at(-1)?.number ?? -1) > (seen.at(-1)?.number ?? -1) ? unseen.at(-1) : seen.at(-1);

/** Whether `time` is so far from the trail's last that the clock has been reset, or set. */
export const isOtherClock = (trail: Trail, time: number) =>
  Math.abs(time - (lastToCome(trail)?.time ?? time)) > YEAR;

/** Whether the trail's times have kept running as fast as a count of milliseconds does, for longer than `slack`. */
export function isCounter(trail: Trail, time: number, now: number, slack: number): boolean {
  const [first] = lastToCome(trail)?.unseen ? trail.unseen : trail.seen;
  if (!first || time >= EARLIEST_DATE) return false;
  const elapsed = now - first.arrival;
  return elapsed > slack && time - first.time > COUNTER_SPEED * elapsed;
}
