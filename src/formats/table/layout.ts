/** Finds a table in the head of its file: the separator, the header under any title, and the time column. */
import { Problem } from '../../model/problem.js';
import { normaliseName } from '../../model/reading.js';
import { excerpt } from '../text.js';
import { isWords } from '../value.js';
import { alignedNames } from './aligned.js';
import { columnsOf, isTimeName, unitIn, type Columns, type Evidence } from './columns.js';
import { isTimeOfDay, writtenDate } from './dates.js';
import { dateJoiner } from './moments.js';
import type { TableLine, TableFile } from './table-file.js';
import { isAnyTime, isDateAlone, isDateOrEpoch, timeColumnsOf, type TimeTest } from './time-columns.js';
import { zoneIn } from './zones.js';

export interface TableLayout {
  readonly separator: string;
  /** The line of the first row of data. */
  readonly start: number;
  /** The header's names, one for each cell of a row. */
  readonly names: readonly string[];
  readonly columns: Columns;
  /** The cells of the row of units, if there is one. */
  readonly units: readonly string[];
  readonly evidence: Evidence;
  /** The rows of data in the file's head. */
  readonly sample: readonly TableLine[];
}

interface LayoutOptions extends Pick<Evidence, 'deviceFrom'> {
  readonly timeColumn?: string | undefined;
}

// The order breaks ties. A comma comes after the separators beside which it would be a decimal mark.
const SEPARATORS = [';', '\t', '|', ',', ' '];
const HEAD_ROWS = 200;
/** The most rows that a header may have: names, units and a logger's remarks on each column. */
const HEADER_ROWS = 4;

export const isBlank = ({ cells }: TableLine) => cells.every((cell) => cell === '');
export const trimCells = ({ number, cells, spans }: TableLine): TableLine => ({
  number,
  spans,
  cells: cells.map((cell) => cell.replaceAll('\0', '').trim()),
});

const filled = ({ cells }: TableLine) => cells.filter((cell) => cell !== '');

/** Rows with a time and something beside it, and the headings that stand just above them. */
interface Block {
  readonly above: readonly TableLine[];
  readonly rows: TableLine[];
  /** The number of the block's first line, which is before `rows` if the first times cannot be read. */
  readonly start: number;
}

function blocksOf(lines: readonly TableLine[], isTime: TimeTest): Block[] {
  const blocks: Block[] = [];
  let above: TableLine[] = [];
  for (const line of lines) {
    const isRow = line.cells.length > 1 && line.cells.some(isTime) && !/^#\D/.test(line.cells[0]!);
    if (!isRow) above.push(line);
    else if (blocks.length > 0 && !above.some(isHeading)) blocks.at(-1)!.rows.push(line);
    else {
      const headings = above.filter(isHeading).slice(-HEADER_ROWS);
      const below = headings.at(-1)?.number ?? 0;
      const first = above.find(({ number, cells }) => number > below && cells.length === line.cells.length);
      blocks.push({ above: headings, rows: [line], start: (first ?? line).number });
    }
    if (isRow) above = [];
  }
  return blocks;
}

/** Whether a cell could be a column's name. Text that looks like a date and time is not, even if it cannot be read. */
const isName = (cell: string) =>
  isWords(cell) && !(/\d:\d\d/.test(cell) && cell.replace(/\D/g, '').length >= 7);
const isHeading = (line: TableLine) =>
  line.cells.length > 1 && filled(line).filter(isName).length * 2 >= filled(line).length;

function isUnits(line: TableLine): boolean {
  const cells = filled(line).filter((cell) => !isTimeName(cell));
  return cells.length > 0 && cells.filter(unitIn).length * 2 >= cells.length;
}

function headerOf({ above }: Block): { names: TableLine | undefined; units: TableLine | undefined } {
  const candidates = above.filter(
    (line, index) => index === 0 || !isUnits(line) || !above[index - 1]!.cells.some(isTimeName),
  );
  const names = candidates.findLast(({ cells }) => cells.some(isTimeName)) ?? candidates.at(-1);
  return { names, units: names && above.slice(above.indexOf(names) + 1).find(isUnits) };
}

/** Picks the table: the first block with a time in its header, else the longest. Details above it can hold a date too. */
function mainBlock(blocks: readonly Block[], isTime: TimeTest): Block | undefined {
  const headedByTime = (block: Block) => {
    const { cells } = block.rows[0]!;
    const at = headerOf(block).names?.cells.findIndex(isTimeName) ?? -1;
    return at >= 0 && (isTime(cells[at] ?? '') || (block.rows.length > 1 && isTime(cells[at + 1] ?? '')));
  };
  // A number is a spreadsheet's date only under a name that says so.
  if (isTime === isAnyTime) return blocks.find(headedByTime);
  return blocks.find(headedByTime) ?? blocks.toSorted((a, b) => a.rows.length - b.rows.length).at(-1);
}

export function findLayout(file: TableFile, options: LayoutOptions): TableLayout | undefined {
  const { timeColumn } = options;
  const declared = /^"?sep=(.)"?\s*[\r\n]/i.exec(file.head)?.[1];
  const readings = (declared ? [declared] : SEPARATORS).map((separator) => ({
    separator,
    lines: file
      .headLines(separator)
      .slice(0, HEAD_ROWS)
      .map(trimCells)
      .filter((line) => !isBlank(line)),
  }));
  for (const { lines } of readings) {
    const cells = lines.map((line) => line.cells);
    const header = cells.findIndex((names) => dateJoiner([names]));
    if (header < 0 || cells.slice(header).some((row) => row.some((cell) => writtenDate(cell)))) continue;
    // The joined header names no year, so this happens once.
    file.rewrite = dateJoiner(cells.slice(header))!;
    return findLayout(file, options);
  }
  for (const isTime of [isDateOrEpoch, isAnyTime]) {
    const found = readings.flatMap(({ separator, lines }) => {
      const blocks = blocksOf(lines, isTime);
      const block = mainBlock(blocks, isTime) ?? (timeColumn && isTime === isAnyTime ? blocks[0] : undefined);
      // Spaces also stand within cells, so they separate only where nothing else does.
      const isWithinCells =
        separator === ' ' && block?.rows.every(({ cells }) => /[;\t|]|,\D|:\d\d,/.test(cells.join(' ')));
      return block && !isWithinCells
        ? { separator, block, rows: separator === ' ' ? 0 : blocks.flatMap(({ rows }) => rows).length }
        : [];
    });
    const [best] = found.toSorted((a, b) => b.rows - a.rows);
    if (best) return layoutOf(file, best.separator, best.block, options);
  }

  const { lines } = readings.at(-1)!;
  if (lines.length === 0 || (lines.length === 1 && lines[0]!.cells.some(isTimeName))) return undefined;
  throw new Problem(
    `no column holds a date, such as 2026-03-10 12:00:00, 10/03/2026 12:00 or 1773144000` +
      (lines.length > 1 ? `; line ${lines[1]!.number} is ${excerpt(lines[1]!.cells.join(' '))}` : '') +
      ". If one holds a spreadsheet's day numbers, name it with --time-column",
    { file: file.path, line: lines[0]!.number, column: 1 },
  );
}

function layoutOf(
  file: TableFile,
  separator: string,
  block: Block,
  { timeColumn, deviceFrom }: LayoutOptions,
): TableLayout {
  const { rows } = block;
  const header = headerOf(block);
  const first = rows[0]!;
  const fail = (reason: string, line = header.names ?? first): never => {
    throw new Problem(reason, { file: file.path, line: line.number, column: 1 });
  };
  let names = header.names?.cells.map((cell, index) =>
    index === 0 ? cell.replace(/^#\s+|^#(?=\w)/, '') : cell,
  );
  if (names && separator === ' ' && !file.head.includes('"') && !names.includes('')) {
    const texts = file.head.split(/\r\n?|\n/);
    const widest = rows.reduce((most, row) => (row.cells.length > most.cells.length ? row : most));
    const heading = texts[header.names!.number - 1]!.replace(/^#/, ' ');
    const aligned = alignedNames(heading, texts[widest.number - 1]!);
    if (!aligned && names.length >= widest.cells.length)
      fail(
        'the headings cannot be matched to the columns; put two spaces between headings, or save the table as CSV',
      );
    names = aligned ?? names;
  }
  let units = header.units?.cells ?? [];
  const width = names?.length ?? 0;
  const hasExtraCell =
    rows.every(({ cells }) => cells.length > width) && rows.some(({ cells }) => cells[width] !== '');
  if (names && hasExtraCell) {
    const at = Math.max(0, names.findIndex(isTimeName));
    // As R writes a table, its rows begin with a label that the header has no name for.
    const labels = isAnyTime(first.cells[at]!) && !isAnyTime(first.cells[at + 1]!) ? 0 : 1;
    const clocks = separator === ' ' && isTimeOfDay(first.cells[at + labels + 1] ?? '') ? 1 : 0;
    if (first.cells.length > width + labels + clocks)
      fail(
        `the rows have ${first.cells.length} cells and the header ${width}; if numbers have decimal commas, save the table with ";" between cells`,
        first,
      );
    const widened = (cells: readonly string[]) => {
      const withClock = clocks ? cells.toSpliced(at + 1, 0, '') : [...cells];
      return labels ? ['', ...withClock] : withClock;
    };
    [names, units] = [widened(names), widened(units)];
  }

  const time = timeColumnsOf(names ?? [], rows, timeColumn, fail);
  if (!names) {
    const values = first.cells.flatMap((_, index) =>
      index === time.date || index === time.clock ? [] : index,
    );
    names = first.cells.map((_, index) =>
      values.length === 1 ? 'value' : `value_${values.indexOf(index) + 1}`,
    );
  }
  const evidence = { rows: rows.map(({ cells }) => cells), deviceFrom };
  const columns = columnsOf(names, units, time, evidence);
  const lacking = deviceFrom?.find(
    (field) => !columns.senders.some((index) => normaliseName(names[index]!) === field),
  );
  if (lacking && columns.senders.length === 0)
    fail(`\`device_from\` names ${excerpt(lacking)}, and there is no such column`);
  if (timeColumn === undefined) refuseMidnights(names, columns, evidence.rows, fail);
  const zone = columns.zone ?? zoneAbove(file, (header.names ?? first).number);
  return {
    separator,
    start: block.start,
    names,
    columns: { ...columns, zone },
    units,
    evidence,
    sample: rows,
  };
}

/** Dates with no time of day are right for a table with one row a day. In any other, the times have been missed. */
function refuseMidnights(
  names: readonly string[],
  { date, clock, spelling, device, senders, tags, long, properties }: Columns,
  rows: Evidence['rows'],
  fail: (reason: string) => never,
): void {
  const dates = rows.map((cells) => cells[date] ?? '');
  if (clock !== undefined || spelling || !dates.every(isDateAlone)) return;
  // A quick logger's first rows may all be from the minute after midnight.
  if (new Set(dates).size === 1 && writtenDate(dates[0]!)?.rest) return;
  const way = `to read the dates alone, say --time-column ${date + 1}`;
  const cellsOf = (index: number) => rows.map((cells) => cells[index] ?? '');
  const unread = properties.find(({ index }) =>
    cellsOf(index).every((cell) => /\d:\d\d/.test(cell) && !isTimeOfDay(cell) && !writtenDate(cell)),
  );
  if (unread)
    fail(
      `${excerpt(names[unread.index]!)} holds ${excerpt(rows[0]![unread.index]!)}, which is no time of day such as 13:30; ${way}`,
    );
  const series = [date, device, long?.property, ...senders, ...tags.map(({ index }) => index)];
  if (new Set(rows.map((cells) => series.map((index) => cells[index ?? -1]).join('\n'))).size < rows.length)
    fail(
      `several rows have one date, and would all fall on its midnight; name the column of their times with --time-column, or ${way}`,
    );
}

/** The zone that a line above the header names, as in a logger's `Time zone: UTC+08:00`. */
function zoneAbove({ head }: TableFile, header: number): string | undefined {
  const details = head.split(/\r\n?|\n/, header - 1);
  return zoneIn(details.find((line) => /^\W*(?:time[ _]?zone|zeitzone)\b/i.test(line)) ?? '');
}
