import { dirname } from 'node:path';
import type { Database } from 'better-sqlite3';
import { EventTable, type EventRow } from './events/event-table.js';
import { diskSpace } from './folder.js';
import { KeptEvents } from './history/kept-events.js';
import { RunTable } from './history/run-table.js';
import { changeTotals, readTotals } from './history/totals.js';
import { Upkeep } from './history/upkeep.js';
import { Journal } from './journal.js';
import { OutboxTable } from './outbox-table.js';

/** History leaves this much of the disk, or a tenth of a small one, to everything else. */
const DISK_RESERVE = 64_000_000;
/** A checkpoint needs room for all that the WAL holds. */
const LEAST_RESERVE = 8_000_000;
/**
 * Deleting gives the disk nothing back, and only frees pages inside the database. So on a short disk, the history stops
 * growing and keeps this many bytes of pages free, or a tenth of its own size if that is less. No more of it is
 * given up, even while the disk has less than the reserve.
 */
const FREE_INSIDE = 500_000;

/** The writer's connection, with its tables. */
export class Tables {
  readonly database: Database;
  readonly runs: RunTable;
  readonly upkeep: Upkeep;
  readonly journal: Journal;
  readonly events: EventTable;
  readonly keptEvents: KeptEvents;
  readonly outbox: OutboxTable;
  readonly transact: (write: () => void) => void;

  constructor(database: Database) {
    this.database = database;
    this.runs = new RunTable(database);
    this.upkeep = new Upkeep(database);
    this.journal = new Journal(database, this.runs);
    this.events = new EventTable(database);
    this.keptEvents = new KeptEvents(database);
    this.outbox = new OutboxTable(database);
    this.transact = database.transaction((write: () => void) => write());
  }

  /** Copies those of the events that belong to the history. */
  keep(events: readonly EventRow[]): void {
    const bytes = this.keptEvents.append(events);
    if (bytes === 0) return;
    changeTotals(this.database, (totals) => {
      totals.eventBytes += bytes;
      for (const { loss } of events) if (loss) totals[`${loss}Told`] = 1;
    });
  }

  historyBytes(): number {
    const { wholeBytes, thinnedBytes, eventBytes } = readTotals(this.database);
    return wholeBytes + thinnedBytes + eventBytes + this.runs.bytes();
  }

  /** By how many bytes the history may grow, as far as the disk goes. */
  spareBytes(): number {
    const pragma = (name: string) => this.database.pragma(name, { simple: true }) as number;
    const { free, total } = diskSpace(dirname(this.database.name));
    const reserve = Math.max(LEAST_RESERVE, Math.min(DISK_RESERVE, total / 10));
    const keptFree = Math.min(FREE_INSIDE, this.historyBytes() / 10);
    return Math.max(0, free - reserve) + pragma('freelist_count') * pragma('page_size') - keptFree;
  }
}
