import type { Database } from 'better-sqlite3';
import type { HistoryRange, StoredReading } from './commit.js';
import { pack, unpack } from './packing.js';
import { fromRun, toRun, type ReadingRun } from './run.js';

const RUN_LENGTH = 4096;
const ROW_OVERHEAD = 48;

/**
 * Stored readings, in runs in the order of their arrival. A run's `position` is the count of bytes up to its
 * end, so that the table's size, and what a cap cuts off, follow from its keys alone.
 */
export class HistoryTable {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** The position of the newest run. */
  end(): number {
    return this.#number('SELECT max(position) FROM history');
  }

  bytes(): number {
    const start = `SELECT position - length(run) - ${ROW_OVERHEAD} FROM history ORDER BY position LIMIT 1`;
    return this.end() - this.#number(start);
  }

  append(readings: readonly StoredReading[]): void {
    const insert = this.#database.prepare('INSERT INTO history VALUES (?, ?, ?, ?, ?)');
    let position = this.end();
    for (let start = 0; start < readings.length; start += RUN_LENGTH) {
      const part = readings.slice(start, start + RUN_LENGTH);
      const times = part.map(({ time }) => time);
      const run = pack(toRun(part), 'tight');
      position += run.length + ROW_OVERHEAD;
      insert.run(position, Math.min(...times), Math.max(...times), part.at(-1)!.arrival, run);
    }
  }

  /** Deletes the oldest runs until those left fit in `bytes`, or are one, and the oldest arrived after `cutoff`. */
  prune(cutoff: number, bytes: number): void {
    const firstKept = this.#database
      .prepare<[number, number, number], number>(
        `SELECT position FROM history
         WHERE (position - length(run) - ${ROW_OVERHEAD} >= ? OR position = ?) AND arrived > ? ORDER BY position LIMIT 1`,
      )
      .pluck()
      .get(this.end() - bytes, this.end(), cutoff);
    this.#database.prepare('DELETE FROM history WHERE position < ?').run(firstKept ?? Infinity);
  }

  /**
   * Yields the readings in `range` from the runs up to `end`, and then from `recent`. No transaction stays open between
   * runs, so a slow consumer never keeps the WAL from being reused.
   */
  *read(range: HistoryRange, end: number, recent: readonly StoredReading[]): Generator<StoredReading> {
    const { since = -Infinity, until = Infinity } = range;
    const wanted = ({ time, device, property }: StoredReading) =>
      time >= since &&
      time < until &&
      range.device?.(device) !== false &&
      range.property?.(property) !== false;
    const next = this.#database.prepare<number[], { position: number; run: Buffer }>(
      `SELECT position, run FROM history WHERE position > ? AND position <= ? AND latest >= ? AND earliest < ?
       ORDER BY position LIMIT 1`,
    );
    for (let row = next.get(0, end, since, until); row; row = next.get(row.position, end, since, until))
      yield* fromRun(unpack<ReadingRun>(row.run)).filter(wanted);
    yield* recent.filter(wanted);
  }

  #number(query: string): number {
    return this.#database.prepare<[], number | null>(query).pluck().get() ?? 0;
  }
}
