/** Reads one series from the history, and sums it up. */
import type { Range } from '../model/range.js';
import { Problem } from '../model/problem.js';
import type { Value } from '../model/reading.js';
import { isSummary, type Point, type SeriesName } from '../store/history/contract.js';
import type { StoreReader } from '../store/reader.js';
import { EpisodeExcursions, RangeExcursions } from './excursions.js';
import { paceOf } from './pace.js';
import type { LocalDay } from './period.js';
import type { Episode } from './records.js';
import type { Plot, SeriesReport } from './report.js';
import type { ReportRequest } from './request.js';
import { Tally } from './tally.js';

export type History = Pick<StoreReader, 'entries' | 'standingAt'>;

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

export function sumUp(history: History, task: SeriesTask, request: ReportRequest): SummedSeries {
  const { name, days, episodes, room } = task;
  const { period, now, grace, gap } = request;
  const end = Math.min(period.until, now);
  const entries = () => history.entries(name, { since: period.from, until: end });
  const pace = paceOf(entries(), grace);
  const { isNumeric, usual } = pace;
  const longest = gap ?? pace.longest;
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
  let texts = 0;
  for (const entry of entries()) {
    if (isSummary(entry)) tally.summary(entry);
    else if (isReading(entry.value)) tally.reading(entry.time, numberOf(entry.value));
    else texts++;
    if (tally.size > room)
      throw new Problem(
        'the report would have too many gaps and excursions; choose a shorter period, or fewer series',
      );
  }
  // Only a reading soon after the end can make the period's last stretch known.
  const [next] = history.entries(name, { since: end, until: end + longest + 1 });
  const after = usable(next && isSummary(next) ? next.first : next);

  const { device, property, unit = null } = name;
  const judged = {
    range: range ?? null,
    interval: usual === undefined ? null : usual / 1000,
    gapAfter: longest / 1000,
  };
  return {
    series: { device, property, unit, ...tally.finish(after, now), ...judged },
    plot: tally.plot,
    texts,
  };
}
