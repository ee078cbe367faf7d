/** Reads a table as a logger or a spreadsheet saves it. What it cannot tell, it refuses with the flag that says. */
import { parse } from 'node:path';
import { Problem } from '../../model/problem.js';
import type { CarriedTime } from '../format.js';
import { excerpt } from '../text.js';
import { TimeZone } from '../time-zone.js';
import { writtenDate, type DateOrder } from './dates.js';
import { findLayout, tidied, type Layout } from './layout.js';
import { marksIn, type DecimalMark } from './numbers.js';
import { RowReader, type TableRow } from './row-reader.js';
import { TableFile, type Line, type Progress } from './table-file.js';

export { DATE_ORDERS, type DateOrder } from './dates.js';
export { DECIMAL_MARKS, type DecimalMark } from './numbers.js';
export type { TableRow } from './row-reader.js';

export interface TableOptions {
  /** For times with no zone. */
  readonly timezone: string;
  /** For rows with no `device` cell; by default the file's name without its ending. */
  readonly device?: string | undefined;
  /** A column's name, or its number from 1. */
  readonly timeColumn?: string | undefined;
  readonly dateOrder?: DateOrder | undefined;
  readonly decimal?: DecimalMark | undefined;
  readonly encoding?: string | undefined;
}

/** A file up to this size is put in time order. A larger one is streamed as it stands. */
const SORTED_UP_TO = 2 * 1024 * 1024;

/** Throws a `Problem` for a table that cannot be read; a single faulty row is a message with a `fault`. */
export async function* readTable(
  path: string,
  options: TableOptions,
  progress?: Progress,
): AsyncGenerator<TableRow> {
  const file = await TableFile.open(path, options.encoding);
  const layout = findLayout(file, options.timeColumn);
  if (!layout) return;
  const reader = new RowReader(layout, {
    path,
    device: options.device ?? parse(path).name,
    zone: new TimeZone(options.timezone),
    dateOrder: options.dateOrder ?? (await dateOrderOf(file, layout)),
    decimal: options.decimal ?? decimalMarkOf(layout),
  });

  let held: TableRow | undefined;
  for await (const row of inTimeOrder(file, layout, reader, progress)) {
    if (held && layout.columns.long && joinRow(held, row)) continue;
    if (held) yield held;
    held = row;
  }
  if (held) yield held;
}

async function* inTimeOrder(
  file: TableFile,
  layout: Layout,
  reader: RowReader,
  progress?: Progress,
): AsyncGenerator<TableRow> {
  const lines = file.lines(layout.separator, progress);
  const backwards =
    !reader.isExport && runsBackwards(layout.sample.flatMap((line) => reader.momentOf(line) ?? []));
  if (file.size <= SORTED_UP_TO && !reader.isExport) {
    const all: Line[] = [];
    for await (const line of lines) all.push(line);
    // What follows the last row, such as a total, would otherwise come first and have no time to take.
    const end = backwards ? all.findLastIndex((line) => reader.momentOf(tidied(line)) !== undefined) + 1 : 0;
    const ordered = [...all.slice(0, end).reverse(), ...all.slice(end)];
    yield* ordered.flatMap((line) => reader.read(line) ?? []).sort((a, b) => a.time - b.time);
    return;
  }
  if (backwards)
    throw new Problem(
      `${file.path} has its newest row first, and is too large to turn round; sort it oldest first`,
    );
  for await (const line of lines) {
    const row = reader.read(line);
    if (row) yield row;
  }
}

function runsBackwards(moments: readonly CarriedTime[]): boolean {
  const times = moments.map((moment) => (typeof moment === 'number' ? moment : moment.local));
  return times.reduce((trend, time, index) => trend + Math.sign(time - (times[index - 1] ?? time)), 0) < 0;
}

const MOST_JOINED = 1000;

/** In the long form, neighbouring rows of one time and device were one message. */
function joinRow({ time, message }: TableRow, next: TableRow): boolean {
  if (!('samples' in message) || !('samples' in next.message)) return false;
  if (time !== next.time || message.device !== next.message.device || message.samples.length >= MOST_JOINED)
    return false;
  const { samples } = next.message;
  if (message.samples.some(({ name }) => name === samples.at(-1)!.name)) return false;
  message.samples.push(...samples);
  return true;
}

/** Reads on until a day past the 12th tells. */
async function dateOrderOf(
  file: TableFile,
  { sample, columns, separator, start }: Layout,
): Promise<DateOrder> {
  const dateIn = ({ cells }: Line) => writtenDate(cells[columns.date]?.trim() ?? '');
  if (!sample.some((line) => dateIn(line)?.open)) return 'ymd';
  let doubtful: Line | undefined;
  for await (const line of file.lines(separator)) {
    const date = line.number < start ? undefined : dateIn(line);
    if (!date?.open) continue;
    const [first, second] = date.figures;
    if (first > 12 || second > 12) return first > 12 ? 'dmy' : 'mdy';
    // Wherever dates are written with dots, the day comes first.
    if (first !== second && date.open !== 'dots') doubtful ??= line;
  }
  if (!doubtful) return 'dmy';
  const at = { file: file.path, line: doubtful.number, column: 1 };
  const date = excerpt(doubtful.cells[columns.date]!);
  throw new Problem(
    `in ${date} the day and the month cannot be told apart; say --date-order dmy or --date-order mdy`,
    at,
  );
}

function decimalMarkOf({ sample, columns, separator }: Layout): DecimalMark | undefined {
  const indexes = [...columns.properties.map(({ index }) => index), columns.long?.value ?? -1];
  const cells = sample.flatMap((line) => indexes.map((index) => line.cells[index] ?? ''));
  const marks = [...marksIn(cells)];
  // Spreadsheets turn to semicolons because their commas are decimal marks.
  if (marks.length === 0 && separator === ';' && cells.some((cell) => /\d,\d/.test(cell))) return 'comma';
  return marks.length === 1 ? marks[0] : undefined;
}
