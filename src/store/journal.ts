/**
 * State and history, written so as to spare an SD card. Ten readings of ten devices would dirty ten pages of
 * the state table. So a commit appends one deflated row to the table `journal`, and only every few hundred
 * commits is the net change folded into `state` and `history`. The state is always the tables plus the journal.
 */
import type { Database, Statement } from 'better-sqlite3';
import type { StateChange, StateRecord } from '../model/state.js';
import type { StoredReading } from './commit.js';
import type { HistoryTable } from './history-table.js';
import { pack, unpack } from './packing.js';
import { fromRun, toRun, type Run } from './run.js';

const FOLD_COMMITS = 600;
const FOLD_BYTES = 2_000_000;
/** History is pruned at a fold, so even a quiet gateway needs one now and then. */
const FOLD_AGE = 3_600_000;
/** About what a reading or a change costs in memory, beyond its text. */
const ITEM_OVERHEAD = 64;

type Entry = readonly [changes: [section: string, key: string, value?: string][], readings?: Run];

export interface JournalRecord {
  readonly time: number;
  readonly state: readonly StateChange[];
  readonly readings: readonly StoredReading[];
}

export function readingSize({ value }: StoredReading): number {
  return ITEM_OVERHEAD + (typeof value === 'string' ? value.length : 0);
}

function sizeOf({ state, readings }: JournalRecord): number {
  let size = 0;
  for (const { key, value } of state) size += ITEM_OVERHEAD + key.length + (value?.length ?? 0);
  for (const reading of readings) size += readingSize(reading);
  return size;
}

/** The methods that write run inside the caller's transaction, and return what to call once it has committed. */
export class Journal {
  readonly #database: Database;
  readonly #history: HistoryTable;
  readonly #append: Statement<[number, Buffer]>;
  readonly #put: Statement<[string, string, string]>;
  readonly #delete: Statement<[string, string]>;

  readonly #sections = new Map<string, Map<string, string | undefined>>();
  #readings: StoredReading[] = [];
  #commits = 0;
  #bytes = 0;
  #firstCommit: number | undefined;
  #lastCommit: number | undefined;

  constructor(database: Database, history: HistoryTable) {
    this.#database = database;
    this.#history = history;
    this.#append = database.prepare('INSERT INTO journal (time, changes) VALUES (?, ?)');
    this.#put = database.prepare('INSERT OR REPLACE INTO state VALUES (?, ?, ?)');
    this.#delete = database.prepare('DELETE FROM state WHERE section = ? AND key = ?');
    const rows = database.prepare<[], { time: number; changes: Buffer }>(
      'SELECT * FROM journal ORDER BY number',
    );
    for (const { time, changes } of rows.iterate()) {
      const [state, run] = unpack<Entry>(changes);
      this.#note({
        time,
        state: state.map(([section, key, value]) => ({ section, key, value })),
        readings: run ? fromRun(run) : [],
      });
    }
  }

  get lastCommit(): number | undefined {
    return this.#lastCommit;
  }

  /** Those that are not yet in the history table. */
  get readings(): readonly StoredReading[] {
    return this.#readings;
  }

  *read(section: string): Generator<StateRecord> {
    const changed = this.#sections.get(section);
    const rows = this.#database
      .prepare<[string], [string, string]>('SELECT key, value FROM state WHERE section = ?')
      .raw();
    for (const [key, value] of rows.iterate(section)) if (!changed?.has(key)) yield { section, key, value };
    for (const [key, value] of changed ?? []) if (value !== undefined) yield { section, key, value };
  }

  hasRoomFor(record: JournalRecord): boolean {
    return (
      this.#commits < FOLD_COMMITS &&
      this.#bytes + sizeOf(record) < FOLD_BYTES &&
      Math.abs(record.time - (this.#firstCommit ?? record.time)) < FOLD_AGE
    );
  }

  append(record: JournalRecord): () => void {
    const changes = record.state.map(({ section, key, value }): Entry[0][number] =>
      value === undefined ? [section, key] : [section, key, value],
    );
    const entry: Entry = record.readings.length > 0 ? [changes, toRun(record.readings)] : [changes];
    this.#append.run(record.time, pack(entry, 'quick'));
    return () => this.#note(record);
  }

  /** Writes the journal and `record` into the tables. */
  fold(record: JournalRecord): () => void {
    for (const [section, rows] of this.#sections)
      for (const [key, value] of rows) this.#write(section, key, value);
    for (const { section, key, value } of record.state) this.#write(section, key, value);
    return this.#restart(record);
  }

  /** As `fold`, but with `snapshot` in the place of all state. */
  replace(snapshot: Iterable<StateRecord>, record: JournalRecord): () => void {
    this.#database.exec('DELETE FROM state');
    for (const { section, key, value } of snapshot) this.#put.run(section, key, value);
    return this.#restart(record);
  }

  #restart({ time, readings }: JournalRecord): () => void {
    this.#history.append(this.#readings.concat(readings));
    this.#database.exec('DELETE FROM journal');
    // One row always stays, to give the time of the last commit.
    const noteEmpty = this.append({ time, state: [], readings: [] });
    return () => {
      this.#sections.clear();
      this.#readings = [];
      this.#commits = this.#bytes = 0;
      this.#firstCommit = undefined;
      noteEmpty();
    };
  }

  #write(section: string, key: string, value: string | undefined): void {
    if (value === undefined) this.#delete.run(section, key);
    else this.#put.run(section, key, value);
  }

  #note(record: JournalRecord): void {
    for (const { section, key, value } of record.state) {
      let rows = this.#sections.get(section);
      if (!rows) this.#sections.set(section, (rows = new Map<string, string | undefined>()));
      rows.set(key, value);
    }
    for (const reading of record.readings) this.#readings.push(reading);
    this.#commits++;
    this.#bytes += sizeOf(record);
    this.#firstCommit ??= record.time;
    this.#lastCommit = record.time;
  }
}
