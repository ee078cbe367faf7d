/** In a table that is aligned with spaces, a heading may have several words, as `Dew point` has, and a cell may be blank. */
import { isTimeName } from './columns.js';
import { isTimeOfDay } from './dates.js';
import { isClockName } from './spellings.js';
import type { Span, TableLine } from './table-file.js';

const spansOf = (line: string): Span[] =>
  Array.from(line.matchAll(/[^ ]+/g), ({ 0: text, index }) => ({
    text,
    start: index,
    end: index + text.length,
  }));

/** Joins words that have one space between them, unless each stands over a cell of its own. */
function byPosition(header: string, row: string): string[] {
  const cells = spansOf(row);
  const cellUnder = ({ start, end }: Span) => cells.findLast((cell) => cell.start < end && start < cell.end);
  const headings: Span[] = [];
  for (const word of spansOf(header)) {
    const last = headings.at(-1);
    const under = last && word.start === last.end + 1 ? [cellUnder(last), cellUnder(word)] : undefined;
    if (under && (under.includes(undefined) || under[0] === under[1]))
      headings.splice(-1, 1, { text: `${last!.text} ${word.text}`, start: last!.start, end: word.end });
    else headings.push(word);
  }
  return headings.map(({ text }) => text);
}

/** The header's names, given its line and that of a row. Returns `undefined` if no way to part it fits the row. */
export function alignedNames(header: string, row: string): string[] | undefined {
  const cells = spansOf(row).map(({ text }) => text);
  const clock = cells.findIndex(isTimeOfDay);
  // A date and its time of day may share a heading. Then no other heading may fall on the time.
  const fits = (names: readonly string[]) =>
    names.length === cells.length
      ? clock < 1 || !/stamp|date_?time/i.test(names[clock - 1]!) || isTimeName(names[clock]!)
      : clock > 0 && names.length === cells.length - 1 && !isClockName(names[clock] ?? '');
  const words = spansOf(header).map(({ text }) => text);
  const ways = [words.join(' ').split(/ (?![([])/), words];
  if (header.trim().includes('  ')) ways.unshift(header.trim().split(/ {2,}/), byPosition(header, row));
  return ways.find(fits);
}

/**
 * Puts each cell of a short row in the column that it stands in, by the places of a `full` row. Returns `undefined` if
 * the row is aligned, and a cell stands in no one column.
 */
export function placedCells(
  { cells, spans = [] }: TableLine,
  full: readonly Span[],
): readonly string[] | undefined {
  const hasGap = spans.some(({ start }, index) => start > (spans[index - 1]?.end ?? 0) + 1);
  if (cells.length >= full.length || !hasGap) return cells;
  const placed = full.map(() => '');
  let last = -1;
  for (const [index, { start, end }] of spans.entries()) {
    const isAbove = (column: Span) => column.start < end && start < column.end;
    const column = full.findIndex(isAbove);
    if (column <= last || column !== full.findLastIndex(isAbove)) return undefined;
    placed[(last = column)] = cells[index]!;
  }
  return placed;
}
