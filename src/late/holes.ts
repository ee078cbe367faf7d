/** Finds the stretches of a trail that a backlog has not filled, and may still fill. */
import type { Trail, TrailReading } from './trails.js';

/** A stretch is a hole if it is longer than this many of the series' usual intervals. */
const INTERVALS = 2;

export interface Hole {
  readonly device: string;
  /** The times of the readings on either side. */
  readonly from: number;
  readonly until: number;
  /** Until this time by the gateway's clock, more of the backlog is expected. */
  readonly awaited: number;
}

/** A backlog is awaited for `grace`, or for twice its longest recent pause. No hole is awaited for more than `longest`. */
export function holesOf({ seen, unseen }: Trail, grace: number, longest: number): Hole[] {
  const last = unseen.at(-1);
  if (!last) return [];
  const recent = unseen.filter(({ arrival }) => arrival >= last.arrival - longest);
  const pause = pairsOf(recent).reduce((most, [a, b]) => Math.max(most, b.arrival - a.arrival), 0);
  const backlogAwaited = last.arrival + Math.max(grace, 2 * pause);

  const pairs = pairsOf(seen.concat(unseen).sort((a, b) => a.time - b.time)).filter(
    ([a, b]) => a.time < b.time,
  );
  const late = pairs.filter(([a, b]) => a.unseen && b.unseen);
  const intervals = (late.length > 0 ? late : pairs).map(([a, b]) => b.time - a.time).sort((a, b) => a - b);
  const usual = intervals[(intervals.length - 1) >> 1] ?? 0;
  return pairs.flatMap(([a, b]) => {
    const arrivals = [a, b].flatMap(({ unseen, arrival }) => (unseen ? [arrival] : []));
    // Nothing is missing between two late readings that came together: the device had nothing to report.
    const cameTogether = arrivals.length === 2 && Math.abs(a.arrival - b.arrival) <= grace / 5;
    if (arrivals.length === 0 || cameTogether || b.time - a.time <= INTERVALS * usual) return [];
    const awaited = Math.min(backlogAwaited, Math.max(...arrivals) + longest);
    return [{ device: a.device, from: a.time, until: b.time, awaited }];
  });
}

const pairsOf = (readings: readonly TrailReading[]) =>
  readings.slice(1).map((reading, index) => [readings[index]!, reading] as const);
