/**
 * The filed history. A series is a chain of blocks that do not overlap, keyed by the time and order of their last item.
 * Each row also has an outline, which is a summary for each day of the block, so a long range needs no block unpacked.
 */
import type { Database, Statement } from 'better-sqlite3';
import { DAY } from '../../model/duration.js';
import { parseStored } from '../packing.js';
import { Block, packBlock, packOutline } from './block.js';
import { isSummary, type SeriesName } from './contract.js';
import { endOf, outlineOf, type Item } from './items.js';

/** Longer blocks compress better, but the newest one is written again whenever readings are filed. */
const BLOCK = { items: 2048, text: 32_000, span: 32 * DAY };
/** A block is cut only when it is this much too long, or each late reading would split a sliver off a full block. */
const SLACK = 1.25;
/** About what a row's other columns and its three index entries take. */
const ROW_OVERHEAD = 120;

export interface SeriesRow extends SeriesName {
  readonly id: number;
  /** The position of the last run whose readings of this series are in its blocks. */
  readonly filed: number;
}

export interface BlockRow {
  readonly id: number;
  readonly series: number;
  readonly first: number;
  readonly last: number;
  readonly lastOrder: number;
  readonly thinned: 0 | 1;
  readonly bytes: number;
}

export const seriesKey = ({ device, property, unit }: SeriesName) => JSON.stringify([device, property, unit]);

function seriesOf({ id, name, filed }: { id: number; name: string; filed: number }): SeriesRow {
  const [device, property, unit] = parseStored<[string, string, string | null]>(name);
  return { id, filed, device, property, unit: unit ?? undefined };
}

const BYTES = `length(outline) + length(items) + ${ROW_OVERHEAD}`;
const ROW = `id, series, first, last, last_order AS lastOrder, thinned, ${BYTES} AS bytes`;

export class BlockTable {
  readonly #database: Database;
  readonly #statements = new Map<string, Statement>();

  constructor(database: Database) {
    this.#database = database;
  }

  allSeries(): SeriesRow[] {
    return this.#series('1');
  }

  seriesNamed(name: SeriesName): SeriesRow | undefined {
    return this.#series('name = ?', seriesKey(name))[0];
  }

  seriesOf(block: Pick<BlockRow, 'series'>): SeriesRow {
    return this.#series('id = ?', block.series)[0]!;
  }

  /** The series of one property, in each unit that it has had. */
  seriesOfProperty(device: string, property: string): SeriesRow[] {
    const start = JSON.stringify([device, property]).slice(0, -1);
    // A comma follows the property's name in each key, and the next character after a comma is a hyphen.
    return this.#series('name > ? AND name < ?', `${start},`, `${start}-`);
  }

  seriesCount(): number {
    return this.#query<number>('SELECT count(*) FROM series').pluck().get()!;
  }

  /** Adds the series if it is new. */
  markFiled(name: SeriesName, position: number): SeriesRow {
    this.#query(
      'INSERT INTO series (name, filed) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET filed = excluded.filed',
    ).run(seriesKey(name), position);
    return this.seriesNamed(name)!;
  }

  /** Call this only when no run is partly filed. */
  forgetEmptySeries(): void {
    this.#query(
      'DELETE FROM series WHERE NOT EXISTS (SELECT 1 FROM blocks WHERE blocks.series = series.id)',
    ).run();
  }

  /** The first block that ends after `time`, and the last that does not. */
  around({ id }: SeriesRow, time: number): { before: BlockRow | undefined; after: BlockRow | undefined } {
    return {
      before: this.#first('series = ? AND last <= ? ORDER BY last DESC, last_order DESC', id, time),
      after: this.#first('series = ? AND last > ? ORDER BY last, last_order', id, time),
    };
  }

  /** The blocks that end after this time and order, with their outlines. */
  page({ id }: SeriesRow, time: number, order: number, count: number): (BlockRow & { outline: Buffer })[] {
    return this.#query<BlockRow & { outline: Buffer }>(
      `SELECT ${ROW}, outline FROM blocks WHERE series = ? AND (last, last_order) > (?, ?)
       ORDER BY last, last_order LIMIT ?`,
    ).all(id, time, order, count);
  }

  /** The blocks that overlap a range, in the order in which their first readings arrived. */
  byArrival(since: number, until: number): { id: number; series: number; firstOrder: number }[] {
    return this.#query<{ id: number; series: number; firstOrder: number }>(
      'SELECT id, series, first_order AS firstOrder FROM blocks WHERE last >= ? AND first < ? ORDER BY first_order',
    ).all(since, until);
  }

  oldest(thinned: 0 | 1): BlockRow | undefined {
    return this.#first('thinned = ? ORDER BY last', thinned);
  }

  /** A block with an item that arrived before `time`. */
  arrivedBefore(time: number): BlockRow | undefined {
    return this.#first('arrived < ?', time);
  }

  packed({ id }: Pick<BlockRow, 'id'>): Buffer {
    return this.#query<Buffer>('SELECT items FROM blocks WHERE id = ?').pluck().get(id)!;
  }

  items(series: SeriesName, block: BlockRow): Item[] {
    return [...new Block(series, this.packed(block)).items()];
  }

  /** Writes items that are in order of time and overlap no block, and returns the bytes that they take. */
  insert(series: SeriesRow, items: readonly Item[], thinned: 0 | 1): number {
    let bytes = 0;
    for (const part of cut(items)) {
      const [outline, packed] = [packOutline(outlineOf(part, series.unit)), packBlock(part)];
      const least = (field: 'order' | 'arrival') =>
        part.reduce((low, item) => Math.min(low, item[field]), Infinity);
      const last = part.at(-1)!;
      const place = [series.id, part[0]!.time, endOf(last), least('order'), last.order, least('arrival')];
      this.#query('INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)').run(
        place,
        thinned,
        outline,
        packed,
      );
      bytes += outline.length + packed.length + ROW_OVERHEAD;
    }
    return bytes;
  }

  delete({ id }: BlockRow): void {
    this.#query('DELETE FROM blocks WHERE id = ?').run(id);
  }

  /** Reads every row of that kind. */
  countBytes(thinned: 0 | 1): number {
    return this.#query<number>(`SELECT total(${BYTES}) FROM blocks WHERE thinned = ?`).pluck().get(thinned)!;
  }

  #series(condition: string, ...values: unknown[]): SeriesRow[] {
    return this.#query<Parameters<typeof seriesOf>[0]>(`SELECT * FROM series WHERE ${condition}`)
      .all(...values)
      .map(seriesOf);
  }

  #first(condition: string, ...values: number[]): BlockRow | undefined {
    return this.#query<BlockRow>(`SELECT ${ROW} FROM blocks WHERE ${condition} LIMIT 1`).get(...values);
  }

  #query<Row>(sql: string): Statement<unknown[], Row> {
    if (!this.#statements.has(sql)) this.#statements.set(sql, this.#database.prepare(sql));
    return this.#statements.get(sql) as Statement<unknown[], Row>;
  }
}

/** Cuts between different times where it can, since a repeat is looked for in one block only. */
function* cut(items: readonly Item[]): Generator<readonly Item[]> {
  let [start, text] = [0, 0];
  for (const [index, { time, entry }] of items.entries()) {
    const long = index - start >= BLOCK.items && items.length - start > BLOCK.items * SLACK;
    const full = long || text >= BLOCK.text || time - items[start]!.time >= BLOCK.span;
    const overfull = index - start >= 2 * BLOCK.items || text >= 2 * BLOCK.text;
    if (overfull || (full && time !== items[index - 1]!.time)) {
      yield items.slice(start, index);
      [start, text] = [index, 0];
    }
    if (!isSummary(entry) && typeof entry.value === 'string') text += entry.value.length;
  }
  if (start < items.length) yield items.slice(start);
}
