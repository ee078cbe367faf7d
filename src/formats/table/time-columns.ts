/** Finds the columns that hold a row's time. */
import { normaliseName } from '../../model/reading.js';
import { didYouMean } from '../../model/suggestion.js';
import { excerpt } from '../text.js';
import { splitUnit } from '../units.js';
import { isTimeName, type TimeColumns } from './columns.js';
import { isEpoch, isRoundedEpoch, isSerial, isTimeOfDay, writtenDate } from './dates.js';
import { clockSpelling, dateSpelling, isClockName } from './spellings.js';
import type { TableLine } from './table-file.js';
import { zoneOfCell } from './zones.js';

export type TimeTest = (cell: string) => boolean;
export const isDateOrEpoch: TimeTest = (cell) => writtenDate(cell) !== undefined || isEpoch(cell);
export const isAnyTime: TimeTest = (cell) => isDateOrEpoch(cell) || isSerial(cell);

/** A spreadsheet may show a date that has no time of its own with 00:00 after it. */
export const isDateAlone = (cell: string) =>
  isSerial(cell) ? !/[.,]/.test(cell) : !isEpoch(cell) && !/[1-9]/.test(writtenDate(cell)?.rest ?? '');

/** These columns hold lengths of time, which look like times of day. */
const DURATION = /(?:^|_)(?:run|running|up|down|on|off|open|total)_?time|duration|elapsed|dauer|laufzeit/;
const HALF = /^[ap]\.? ?m\.?$/i;
const ZONE_NAME = /zone$|^tz$|^(?:utc|gmt|tz)_offset$/;

/** `wanted` is what `--time-column` names. */
export function timeColumnsOf(
  names: readonly string[],
  rows: readonly TableLine[],
  wanted: string | undefined,
  fail: (reason: string) => never,
): TimeColumns {
  const time = dateAndClockOf(names, rows, wanted, fail);
  const holds = (index: number, test: TimeTest) =>
    rows.filter(({ cells }) => test(cells[index] ?? '')).length * 2 > rows.length;
  const clock = time.clock ?? time.date;
  const lacksHalf = holds(clock, (cell) => /\d[:.]\d\d?$|^\d{1,4}$/.test(cell));
  const holdsHalves = (index: number) =>
    /^am.?pm$/i.test(names[index] ?? '')
      ? rows.some(({ cells }) => HALF.test(cells[index] ?? ''))
      : holds(index, (cell) => HALF.test(cell));
  const indexes = [...rows[0]!.cells.keys()];
  return {
    ...time,
    half: indexes.find((index) => lacksHalf && holdsHalves(index)),
    rowZone: indexes.find(
      (index) =>
        index !== time.date &&
        index !== clock &&
        ZONE_NAME.test(normaliseName(names[index] ?? '')) &&
        rows.every(({ cells }) => !cells[index] || zoneOfCell(cells[index])) &&
        rows.some(({ cells }) => cells[index]),
    ),
  };
}

function dateAndClockOf(
  names: readonly string[],
  rows: readonly TableLine[],
  wanted: string | undefined,
  fail: (reason: string) => never,
): TimeColumns {
  const indexes = [...rows[0]!.cells.keys()];
  const holding = (test: TimeTest) =>
    indexes.filter((index) => rows.filter(({ cells }) => test(cells[index] ?? '')).length * 2 > rows.length);
  const named = (index: number) => isTimeName(names[index] ?? '');
  const column = (index: number) => rows.map(({ cells }) => cells[index] ?? '');
  const allClocks = holding(isTimeOfDay);
  const clocks = allClocks.filter((index) => !DURATION.test(normaliseName(names[index] ?? '')));

  let candidates: number[];
  if (wanted === undefined) {
    const dates = holding((cell) => writtenDate(cell) !== undefined);
    const withClocks = holding((cell) => Boolean(writtenDate(cell)?.rest));
    candidates = [
      ...withClocks.filter(named),
      ...(clocks.length > 0 ? dates : []),
      ...holding(isEpoch).filter(named),
      ...withClocks,
      ...dates,
      ...holding(isAnyTime).filter(named),
      ...holding(isEpoch),
    ];
    // A date and time that is the same in every row, such as the start of the log, gives way to one that goes on.
    const varies = (index: number) => new Set(column(index)).size > 1;
    const moving = candidates.filter((index) =>
      column(index).every(isDateAlone) ? clocks.some(varies) : varies(index) && named(index),
    );
    if (moving.length > 0 && !varies(candidates[0]!)) candidates = moving;
  } else {
    const key = normaliseName(wanted);
    const byName = names.findIndex(
      (name) => normaliseName(name) === key || normaliseName(splitUnit(name).name) === key,
    );
    const index = byName < 0 && /^\d+$/.test(wanted) ? Number(wanted) - 1 : byName;
    if (!indexes.includes(index))
      fail(
        `--time-column: there is no column ${excerpt(wanted)}${didYouMean(wanted, names) || `; there are ${names.join(', ')}`}`,
      );
    candidates = holding(isAnyTime).filter(
      (other) => other === index || (allClocks.includes(index) && holding(isDateOrEpoch).includes(other)),
    );
    if (candidates.length === 0)
      fail(`--time-column: ${excerpt(wanted)} holds ${excerpt(rows[0]!.cells[index]!)}, which is no date`);
    if (allClocks.includes(index)) return { date: candidates[0]!, clock: index };
  }

  const date = candidates[0] ?? fail('no one column holds the dates; name it with --time-column');
  const dates = column(date);
  if (dates.every(isRoundedEpoch))
    fail(`a spreadsheet has rounded the times to ${excerpt(dates[0]!)}; save them with all their digits`);
  if (!dates.every(isDateAlone)) return { date, clock: undefined, spelling: dateSpelling(dates) };
  const clock =
    clocks.find((index) => isClockName(names[index] ?? '')) ??
    clocks.find(named) ??
    clocks.find((index) => index === date + 1) ??
    (clocks.length === 1 && wanted === undefined ? clocks[0] : undefined);
  const bare = indexes.find((index) => index !== date && isClockName(names[index] ?? ''));
  if (clock !== undefined || bare === undefined || wanted !== undefined) return { date, clock };

  const spelling = clockSpelling(names[bare]!, column(bare).filter(Boolean), names);
  // Rows of one date would all fall on its midnight.
  if (!spelling && new Set(dates).size < dates.length)
    fail(
      `${excerpt(names[bare]!)} holds ${excerpt(column(bare)[0]!)}, which is no time of day such as 13:30; to read the dates alone, say --time-column ${date + 1}`,
    );
  return { date, clock: spelling && bare, spelling };
}
