/** Finds whether a table's dates begin with the day, the month or the year. */
import { DAY } from '../../model/duration.js';
import { Problem } from '../../model/problem.js';
import { excerpt } from '../text.js';
import { DATE_ORDERS, localOf, writtenDate, type DateOrder } from './dates.js';
import { trimCells, type TableLayout } from './layout.js';
import { momentIn } from './moments.js';
import type { TableFile, TableLine } from './table-file.js';

// The letters of English, German and French, with those of Spanish and Italian.
const [D, M, Y] = ['(?:dd?|tt|jj|gg|day)', '(?:mm?|month)', '(?:yy|yyyy|jj|jjjj|aa|aaaa|year)'];
const pattern = (...parts: string[]) => new RegExp(`(?<![a-z])${parts.join('[-/._ ]?')}(?![a-z])`, 'i');
const STATED = { dmy: pattern(D, M, Y), mdy: pattern(M, D, Y), ymd: pattern(Y, M, D) };

/** The order that a text such as `Time (dd/mm/yyyy)` states. */
const statedIn = (text: string) => DATE_ORDERS.find((order) => STATED[order].test(text));

/** Rows this close together, on two dates, run through midnight. So do any within a day, if a date has several rows. */
const SHORT_STEP = DAY / 4;

/**
 * The evidence counts in this order: a figure past 12, what the header states, and rows that run through midnight.
 * Throws a `Problem` if none settles it.
 */
export async function dateOrderOf(file: TableFile, layout: TableLayout): Promise<DateOrder> {
  const { sample, columns, separator, start, names, units } = layout;
  const dateIn = ({ cells }: TableLine) => writtenDate(cells[columns.date] ?? '');
  if (!sample.some((line) => dateIn(line)?.ambiguous)) return 'ymd';
  const details = file.head.split(/\r\n?|\n/, start - 1).filter((line) => /format/i.test(line));
  const stated =
    statedIn(`${names[columns.date]} ${units[columns.date] ?? ''}`) ?? statedIn(details.join(' '));
  const refusal = ({ number, cells }: TableLine, what: string, other: DateOrder) =>
    new Problem(
      `in ${excerpt(cells[columns.date]!)} the day and the ${what} cannot be told apart; say --date-order dmy or --date-order ${other}`,
      { file: file.path, line: number, column: 1 },
    );
  const timeOf = (line: TableLine, order: DateOrder) => localOf(momentIn(line.cells, columns, order));

  let possible: DateOrder[] = [...DATE_ORDERS];
  const throughMidnight = new Set<DateOrder>();
  let last: { line: TableLine; figures: readonly number[] } | undefined;
  let [dayOrMonth, dayOrYear]: [TableLine?, TableLine?] = [];
  let hasFullDays = false;
  for await (const raw of file.lines(separator)) {
    const line = trimCells(raw);
    const date = line.number < start ? undefined : dateIn(line);
    if (!date?.ambiguous) continue;
    const before = last;
    last = { line, figures: date.figures };
    if (before?.figures.join() === date.figures.join()) {
      hasFullDays = true;
      continue;
    }
    const [first, second, third] = date.figures;
    const fitting = possible.filter(
      (order) => timeOf(line, order) !== undefined && (order !== 'ymd' || third <= 31),
    );
    // A date that fits no order is a faulty row.
    if (fitting.length > 0) possible = fitting;
    if (possible.length === 1) return possible[0]!;
    for (const order of before ? possible : []) {
      const step = Math.abs(timeOf(line, order)! - timeOf(before!.line, order)!);
      if (step <= SHORT_STEP || (hasFullDays && step < DAY)) throughMidnight.add(order);
    }
    if (throughMidnight.size === 1 && (!stated || throughMidnight.has(stated))) break;
    // Dots and a clock of 24 hours go with the day first. But a log goes on to the next day, not the next month or year.
    const staysOnDay = before?.figures[0] === first;
    const isDayFirst =
      date.ambiguous === 'dots' &&
      !/[ap]m/i.test(date.rest + line.cells[columns.clock ?? -1]) &&
      !(staysOnDay && first !== 1 && before.figures[2] === third);
    if (first !== second && !isDayFirst) dayOrMonth ??= line;
    if (staysOnDay && before.figures[1] === second) dayOrYear ??= line;
  }

  if (stated && possible.includes(stated)) return stated;
  const shown = possible.filter((order) => throughMidnight.has(order));
  if (shown.length === 1) return shown[0]!;
  if (dayOrYear && possible.includes('ymd') && possible.includes('dmy'))
    throw refusal(dayOrYear, 'year', 'ymd');
  if (dayOrMonth && possible.includes('dmy') && possible.includes('mdy'))
    throw refusal(dayOrMonth, 'month', 'mdy');
  return possible[0]!;
}
