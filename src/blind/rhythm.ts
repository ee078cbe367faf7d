/** Learns how often a property comes, from the intervals between its readings. */

interface Run {
  readonly mean: number;
  readonly count: number;
  /** How many of them were within a tenth of the mean. */
  readonly exact: number;
  /** How many intervals in a row have been passed over since the last of them. */
  readonly odd?: number;
}

export interface Rhythm {
  /** The interval at which it has come steadily. It is kept through lost readings, extra ones and silences. */
  readonly beat?: number;
  /** The latest intervals that are alike and are not the beat. */
  readonly run?: Run;
  /** How many intervals in a row have been too long for the beat. */
  readonly overlong?: number;
}

const STEADY_READINGS = 20;
export const MISSED_BEATS = 5;
/** Intervals are alike within this factor. */
const JITTER = 1.6;
/** After this many overlong intervals in a row, the device has been set to a slower pace. */
const SLOWED = 3;

const isAlike = (interval: number, usual: number) => interval <= usual * JITTER && interval * JITTER >= usual;

/** Whether one or two readings were lost on the way, as radio messages often are. */
const skipsBeats = (interval: number, usual: number) =>
  [2, 3].some((beats) => Math.abs(interval / usual - beats) <= 0.25);

/**
 * Whether a run outlasts an interval that is unlike it. Extra readings between the beats are passed over only if the
 * beats are exact, or a sensor that reports at random would seem to have a rhythm.
 */
function outlasts({ mean, count, exact, odd = 0 }: Run, interval: number): boolean {
  if (odd >= Math.min(2, count)) return false;
  return interval > mean ? skipsBeats(interval, mean) : exact >= (count * 2) / 3;
}

/** Whether the interval is what was expected. */
export const fits = ({ beat, run }: Rhythm, interval: number) => isAlike(interval, beat ?? run?.mean ?? 0);

/** Gives the same object for a reading on the beat, so that a steady device causes nothing to be stored. */
export function afterInterval(rhythm: Rhythm, interval: number): Rhythm {
  const { beat, run } = rhythm;
  if (beat !== undefined && isAlike(interval, beat)) return run ? { beat } : rhythm;
  const overlong = interval >= (beat ?? Infinity) * MISSED_BEATS ? (rhythm.overlong ?? 0) + 1 : undefined;
  if (overlong === SLOWED) return { beat: interval };
  if (run && isAlike(interval, run.mean)) {
    const count = run.count + 1;
    const mean = Math.round(run.mean + (interval - run.mean) / count);
    const exact = run.exact + Number(Math.abs(interval / run.mean - 1) <= 0.1);
    return count + 1 >= STEADY_READINGS ? { beat: mean } : { beat, run: { mean, count, exact }, overlong };
  }
  if (run && outlasts(run, interval)) return { beat, run: { ...run, odd: (run.odd ?? 0) + 1 }, overlong };
  return { beat, run: { mean: interval, count: 1, exact: 1 }, overlong };
}
