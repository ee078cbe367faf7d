/** Reads one series from the history, and sums it up. */
import type { Range } from '../model/range.js';
import { Problem } from '../model/problem.js';
import {
  isSummary,
  type HistoryEntry,
  type SeriesName,
  type StoredSeries,
} from '../store/history/contract.js';
import type { StoreReader } from '../store/reader.js';
import { EpisodeExcursions, RangeExcursions } from './excursions.js';
import { endOf, MedianInterval, NEIGHBOURS, PacedEntries, startOf } from './pace.js';
import type { LocalDay, Period } from './period.js';
import type { Episode } from './records.js';
import type { Plot, SeriesReport } from './report.js';
import type { ReportRequest } from './request.js';
import { Tally } from './tally.js';
import { UnseenTimes, type Unseen } from './unseen.js';

type History = Pick<StoreReader, 'entries' | 'standingAt'>;

export interface SeriesTask {
  readonly name: StoredSeries;
  readonly days: readonly LocalDay[];
  /** Without a range, the episodes stand for the excursions. */
  readonly range: Range | undefined;
  readonly episodes: readonly Episode[];
  readonly unseen: readonly Unseen[];
  /** How many more gaps and excursions the report has room for. */
  readonly room: number;
}

export interface SummedSeries {
  readonly series: SeriesReport;
  readonly plot: Plot;
  /** How many values were text among its numbers. */
  readonly texts: number;
  /** How many readings have the time of the one before them, and another value. */
  readonly conflicts: number;
}

/** A series with no unit is taken for Celsius if it is named as a temperature. */
export function temperatureUnitOf({ property, unit }: SeriesName): string | undefined {
  if (unit !== undefined) return ['Cel', '[degF]', 'K'].includes(unit) ? unit : undefined;
  return /(?:^|_)temp(?:erature|_?c)?(?:_?\d+)?$/.test(property) ? 'Cel' : undefined;
}

const isText = (entry: HistoryEntry) => !isSummary(entry) && typeof entry.value === 'string';

function pointOf(entry: HistoryEntry, side: 'first' | 'last') {
  if (isSummary(entry)) return entry[side];
  return { time: entry.time, value: typeof entry.value === 'string' ? NaN : Number(entry.value) };
}

export function sumUp(history: History, task: SeriesTask, request: ReportRequest): SummedSeries {
  const { name, days, episodes, room } = task;
  const { period, now, grace, gap } = request;
  const end = Math.min(period.until, now);
  const since = leadIn(history, name, period.from);
  const isNumeric = hasNumbers(history, name, { from: since, until: end });
  const range = isNumeric ? task.range : undefined;

  let texts = 0;
  function* readings() {
    for (const entry of history.entries(name, { since }))
      if (!isNumeric || !isText(entry)) yield entry;
      else if (startOf(entry) >= period.from && startOf(entry) < end) texts++;
  }
  const entries = new PacedEntries(readings(), grace);
  const tally = new Tally({
    ...{ period, end, days, grace, gap, temperatureUnit: temperatureUnitOf(name) },
    pace: () => entries.pace(),
    unseen: new UnseenTimes(task.unseen, grace),
    excursions: range
      ? new RangeExcursions(range, period)
      : new EpisodeExcursions(episodes, name.property, period),
  });

  const intervals = new MedianInterval();
  let conflicts = 0;
  let previous: HistoryEntry | undefined;
  let entry = entries.next();
  for (; entry && endOf(entry) < period.from; entry = entries.next()) tally.before(pointOf(entry, 'last'));
  for (; entry && startOf(entry) < end; previous = entry, entry = entries.next()) {
    intervals.add(entry);
    if (isSummary(entry)) tally.summary(entry);
    else {
      tally.reading(entry.time, typeof entry.value === 'string' ? NaN : Number(entry.value));
      if (previous && !isSummary(previous) && previous.time === entry.time && previous.value !== entry.value)
        conflicts++;
    }
    if (tally.size > room)
      throw new Problem(
        'the report would have too many gaps and excursions; choose a shorter period, or fewer series',
      );
  }

  const figures = tally.finish(entry && pointOf(entry, 'first'), now);
  const { device, property, unit = null } = name;
  const usual = intervals.median();
  const judged = { range: range ?? null, interval: usual === undefined ? null : usual / 1000 };
  return { series: { device, property, unit, ...figures, ...judged }, plot: tally.plot, texts, conflicts };
}

/** A time early enough that the entries since then give the pace at `from`. */
function leadIn(history: History, name: StoredSeries, from: number): number {
  const last = history.standingAt(name, from)?.time;
  if (last === undefined) return from;
  for (let span = 60_000; ; span *= 16) {
    const since = last - span;
    if (since <= name.first) return since;
    let count = 0;
    for (const entry of history.entries(name, { since, until: last }))
      if ((count += isSummary(entry) ? entry.count : 1) > 2 * NEIGHBOURS) return since;
  }
}

/** False only if there is text and nothing else. Among numbers, text is no reading. */
function hasNumbers(history: History, name: SeriesName, { from, until }: Period): boolean {
  let isEmpty = true;
  for (const entry of history.entries(name, { since: from, until })) {
    if (!isText(entry)) return true;
    isEmpty = false;
  }
  return isEmpty;
}
