/** Puts a table's rows in time order, whether its newest comes first or they are grouped by device. */
import { trimCells, type TableLayout } from './layout.js';
import type { RowReader, TableRow } from './row-reader.js';
import type { TableLine, TableProgress, TableFile } from './table-file.js';

/** The largest file to sort in memory. A larger one is sorted on disk, and only if a sample of its rows is out of order. */
const SORTED_IN_MEMORY = 2 * 1024 * 1024;
/** One step back of this size does not count as disorder, since local times go back by an hour in autumn. */
const SLACK = 3_600_000;

type Sort = <Item>(items: AsyncIterable<Item>, keyOf: (item: Item) => number) => AsyncIterable<Item>;

const sortedInMemory: Sort = async function* (items, keyOf) {
  const all = [];
  for await (const item of items) all.push(item);
  yield* all.sort((a, b) => keyOf(a) - keyOf(b));
};

export async function inTimeOrder(
  file: TableFile,
  { separator, sample }: TableLayout,
  reader: RowReader,
  progress?: TableProgress,
): Promise<AsyncIterable<TableRow>> {
  const lines = file.lines(separator, progress);
  // An export is in the order of arrival, which is the order to replay it in.
  if (reader.isExport) return rowsOf(lines, reader);
  const isSmall = file.size <= SORTED_IN_MEMORY;
  const seen = isSmall ? sample : [...sample, ...(await file.linesAlong(separator)).map(trimCells)];
  const moments = seen.flatMap((line) => reader.momentOf(line) ?? []);
  const times = moments.map((moment) => (typeof moment === 'number' ? moment : moment.local));
  const steps = times.slice(1).map((time, index) => time - times[index]!);
  const backwards = steps.reduce((trend, step) => trend + Math.sign(step), 0) < 0;
  const stepsBack = steps.filter((step) => step < 0);
  const isOrdered = stepsBack.length <= 1 && stepsBack.every((step) => step >= -SLACK);
  if (!isSmall && isOrdered) return rowsOf(lines, reader);

  const sort: Sort = isSmall ? sortedInMemory : (await import('./sorting.js')).sortedOnDisk;
  // The hour that autumn repeats is told from the order of the rows, so they are read oldest first.
  const oldestFirst = backwards ? sort(lines, ({ number }) => -number) : lines;
  return sort(rowsOf(oldestFirst, reader), ({ time }) => time);
}

async function* rowsOf(lines: AsyncIterable<TableLine>, reader: RowReader): AsyncGenerator<TableRow> {
  for await (const line of lines) {
    const row = reader.read(line);
    if (row) yield row;
  }
}
