import type { Database, Statement } from 'better-sqlite3';
import { parseStored } from './packing.js';

export interface OutboxEntry {
  /** Rises in the order of queueing. */
  readonly number: number;
  readonly size: number;
  /** When the event was queued, if it can expire. See `Stamp` in delivery/queue.ts. */
  readonly stamp: string | null;
  readonly json: string;
}

/**
 * A sink has four lanes: its events and its readings that wait, and those that are set aside. A lane is only ever
 * shortened at its old end. Its kind is stored in the column `reading`.
 */
export const LANES = { events: 0, readings: 1, asideEvents: 2, asideReadings: 3 } as const;
export type LaneKind = (typeof LANES)[keyof typeof LANES];

export const isAside = (kind: LaneKind) => kind >= LANES.asideEvents;

export interface LaneName {
  readonly sink: string;
  readonly kind: LaneKind;
}

export interface QueueSize {
  readonly count: number;
  readonly bytes: number;
}

const LANE = 'FROM outbox WHERE sink = ? AND reading = ?';

export class OutboxTable {
  readonly #database: Database;
  readonly #insert: Statement<[number, string, number, number, string | null, string]>;
  readonly #delete: Statement<[string, number, number]>;
  readonly #after: Statement<[string, number, number], OutboxEntry>;
  readonly #total: Statement<[string, number, number, number], QueueSize>;

  constructor(database: Database) {
    this.#database = database;
    this.#insert = database.prepare('INSERT INTO outbox VALUES (?, ?, ?, ?, ?, ?)');
    this.#delete = database.prepare(`DELETE ${LANE} AND number <= ?`);
    this.#after = database.prepare(`SELECT number, size, stamp, json ${LANE} AND number > ? ORDER BY number`);
    this.#total = database.prepare(
      `SELECT count(*) AS count, total(size) AS bytes ${LANE} AND number > ? AND number <= ?`,
    );
  }

  /** Every lane's size and last number. The query reads only the index. */
  lanes(): (LaneName & QueueSize & { last: number })[] {
    return this.#database
      .prepare<[], LaneName & QueueSize & { last: number }>(
        `SELECT sink, reading AS kind, count(*) AS count, total(size) AS bytes, max(number) AS last
         FROM outbox GROUP BY sink, reading`,
      )
      .all();
  }

  insert({ sink, kind }: LaneName, { number, size, stamp, json }: OutboxEntry): void {
    this.#insert.run(number, sink, kind, size, stamp, json);
  }

  deleteUpTo({ sink, kind }: LaneName, number: number): void {
    this.#delete.run(sink, kind, number);
  }

  rename({ sink, kind }: LaneName, to: string): void {
    this.#database.prepare('UPDATE outbox SET sink = ? WHERE sink = ? AND reading = ?').run(to, sink, kind);
  }

  /** The entries after `number`, until there are `count` of them or they reach `bytes`. */
  after({ sink, kind }: LaneName, number: number, count: number, bytes: number): OutboxEntry[] {
    const entries: OutboxEntry[] = [];
    for (const entry of this.#after.iterate(sink, kind, number)) {
      // Damage is found here, where the store can act on it, and not by the sender.
      parseStored(entry.json);
      if (entries.push(entry) >= count || (bytes -= entry.size) <= 0) break;
    }
    return entries;
  }

  total({ sink, kind }: LaneName, after: number, upTo: number): QueueSize {
    return this.#total.get(sink, kind, after, upTo)!;
  }
}
