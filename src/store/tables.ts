import { dirname } from 'node:path';
import type { Database } from 'better-sqlite3';
import { EventTable } from './event-table.js';
import { diskSpace } from './folder.js';
import { HistoryTable } from './history-table.js';
import { Journal } from './journal.js';
import { OutboxTable } from './outbox-table.js';

/** History leaves this much of the disk, or a tenth of a small one, to everything else. */
const DISK_RESERVE = 64_000_000;
/** A checkpoint needs room for all that the WAL holds. */
const LEAST_RESERVE = 8_000_000;
/** History keeps at least this much, since deleting it would free too little to matter. */
const LEAST_HISTORY = 100_000;

/** The writer's connection, with its tables. */
export class Tables {
  readonly database: Database;
  readonly history: HistoryTable;
  readonly journal: Journal;
  readonly events: EventTable;
  readonly outbox: OutboxTable;
  readonly transact: (write: () => void) => void;

  constructor(database: Database) {
    this.database = database;
    this.history = new HistoryTable(database);
    this.journal = new Journal(database, this.history);
    this.events = new EventTable(database);
    this.outbox = new OutboxTable(database);
    this.transact = database.transaction((write: () => void) => write());
  }

  /** Holds the history to its age and its cap, and shortens it further when the disk is nearly full. */
  pruneHistory(cutoff: number, cap: number): void {
    const pragma = (name: string) => this.database.pragma(name, { simple: true }) as number;
    const { free, total } = diskSpace(dirname(this.database.name));
    const reserve = Math.max(LEAST_RESERVE, Math.min(DISK_RESERVE, total / 10));
    const spare = free + pragma('freelist_count') * pragma('page_size') - reserve;
    this.history.prune(cutoff, Math.min(cap, Math.max(LEAST_HISTORY, this.history.bytes() + spare)));
  }

  /** Copies the queued events and the derived events that a damaged database still yields. */
  salvage(damaged: Database): void {
    this.transact(() => {
      copyReadable(damaged, this.database, 'outbox');
      copyReadable(damaged, this.database, 'events');
    });
  }
}

/** Copies rows from each end towards the damage, so that one bad page costs only its own rows. */
function copyReadable(from: Database, to: Database, table: 'outbox' | 'events'): void {
  const columns = to.prepare(`SELECT * FROM ${table}`).columns();
  const insert = to.prepare(`INSERT OR IGNORE INTO ${table} VALUES (${columns.map(() => '?').join()})`);
  for (const order of ['ASC', 'DESC']) {
    try {
      const rows = from.prepare<[], unknown[]>(
        `SELECT * FROM ${table} WHERE json_valid(json) ORDER BY 1 ${order}`,
      );
      for (const row of rows.raw().iterate()) insert.run(row);
      return;
    } catch {
      continue;
    }
  }
}
