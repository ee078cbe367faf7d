/** Reads one series from the history, and sums it up. */
import { isDeepStrictEqual } from 'node:util';
import type { Range } from '../model/range.js';
import { Problem } from '../model/problem.js';
import type { Value } from '../model/reading.js';
import { isSummary, type Point, type SeriesName } from '../store/history/contract.js';
import type { StoreReader } from '../store/reader.js';
import { EpisodeExcursions, RangeExcursions } from './excursions.js';
import { PaceMeter, type Pace } from './pace.js';
import type { LocalDay } from './period.js';
import type { Episode } from './records.js';
import type { Plot, SeriesReport } from './report.js';
import type { ReportRequest } from './request.js';
import { Tally } from './tally.js';

/** The pace is guessed from this many entries. */
const SAMPLE = 200;

type History = Pick<StoreReader, 'entries' | 'standingAt'>;

export interface SeriesTask {
  readonly name: SeriesName;
  readonly days: readonly LocalDay[];
  /** Without a range, the episodes stand for the excursions. */
  readonly range: Range | undefined;
  readonly episodes: readonly Episode[];
  /** How many more gaps and excursions the report has room for. */
  readonly room: number;
}

export interface SummedSeries {
  readonly series: SeriesReport;
  readonly plot: Plot;
  /** How many values were text among its numbers. */
  readonly texts: number;
}

/** A series with no unit is taken for Celsius if it is named as a temperature. */
export function temperatureUnitOf({ property, unit }: SeriesName): string | undefined {
  if (unit !== undefined) return ['Cel', '[degF]', 'K'].includes(unit) ? unit : undefined;
  return /(?:^|_)temp(?:erature|_?c)?(?:_?\d+)?$/.test(property) ? 'Cel' : undefined;
}

/**
 * What is a gap depends on the pace of the whole period, which is known only at its end. So the series is summed up by
 * a guess from its beginning, and a second time only if that was wrong.
 */
export function sumUp(history: History, task: SeriesTask, request: ReportRequest): SummedSeries {
  const { period, now, grace } = request;
  const sample = new PaceMeter();
  let count = 0;
  for (const entry of history.entries(task.name, {
    since: period.from,
    until: Math.min(period.until, now),
  })) {
    sample.add(entry);
    if (++count === SAMPLE) break;
  }
  const guess = sample.pace(grace);
  const first = sumUpAt(guess, history, task, request);
  const { summed } = isDeepStrictEqual(first.pace, guess)
    ? first
    : sumUpAt(first.pace, history, task, request);
  if (summed) return summed;
  throw new Problem(
    'the report would have too many gaps and excursions; choose a shorter period, or fewer series',
  );
}

/** Also gives the pace that it has measured. `summed` is missing if there is no room for it. */
function sumUpAt(pace: Pace, history: History, task: SeriesTask, request: ReportRequest) {
  const { name, days, episodes, room } = task;
  const { period, now, grace, gap: longest = pace.longest } = request;
  const { isNumeric, usual } = pace;
  const end = Math.min(period.until, now);
  const range = isNumeric ? task.range : undefined;
  const tally = new Tally({
    ...{ period, end, days, longest, temperatureUnit: temperatureUnitOf(name) },
    slack: Math.min(longest, Math.max(grace, usual ?? 0)),
    excursions: range
      ? new RangeExcursions(range, period)
      : new EpisodeExcursions(episodes, name.property, period),
  });
  const isReading = (value: Value) => !isNumeric || typeof value !== 'string';
  const numberOf = (value: Value) => (typeof value === 'string' ? NaN : Number(value));
  const usable = (point: Point<Value> | undefined) =>
    point && isReading(point.value) ? { time: point.time, value: numberOf(point.value) } : undefined;

  const before = usable(history.standingAt(name, period.from));
  if (before) tally.before(before);
  const meter = new PaceMeter();
  let texts = 0;
  for (const entry of history.entries(name, { since: period.from, until: end })) {
    meter.add(entry);
    if (tally.size > room) continue;
    if (isSummary(entry)) tally.summary(entry);
    else if (isReading(entry.value)) tally.reading(entry.time, numberOf(entry.value));
    else texts++;
  }
  if (tally.size > room) return { pace: meter.pace(grace) };

  // Only a reading soon after the end can make the period's last stretch known.
  const [next] = history.entries(name, { since: end, until: end + longest + 1 });
  const figures = tally.finish(usable(next && isSummary(next) ? next.first : next), now);
  const { device, property, unit = null } = name;
  const judged = {
    range: range ?? null,
    interval: usual === undefined ? null : usual / 1000,
    gapAfter: longest / 1000,
  };
  const series = { device, property, unit, ...figures, ...judged };
  return { pace: meter.pace(grace), summed: { series, plot: tally.plot, texts } };
}
