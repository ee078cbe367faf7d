import type { Database } from 'better-sqlite3';
import { Corruption } from '../failure.js';

/** The one row of the table `history_totals`. */
export interface Totals {
  /** The bytes of the blocks that are not thinned, of those that are, and of the kept events. */
  wholeBytes: number;
  thinnedBytes: number;
  eventBytes: number;
  /** While runs from format 1 are unfiled, the position of the last of them, and otherwise 0. */
  inherited: number;
  /** The latest own time of what was thinned for want of room, and of what was deleted for want of room. */
  thinnedUntil: number | null;
  deletedUntil: number | null;
  /** Whether the `fault` for each of those two has been committed. */
  thinnedTold: 0 | 1;
  deletedTold: 0 | 1;
}

export function readTotals(database: Database): Totals {
  const totals = database.prepare<[], Totals>('SELECT * FROM history_totals').get();
  if (!totals) throw new Corruption('its history has no totals');
  return totals;
}

/** Lets `change` alter the totals, and writes what it altered. */
export function changeTotals<Result>(database: Database, change: (totals: Totals) => Result): Result {
  const before = readTotals(database);
  const totals = { ...before };
  const result = change(totals);
  for (const name of Object.keys(totals) as (keyof Totals)[])
    if (totals[name] !== before[name])
      database.prepare(`UPDATE history_totals SET ${name} = ?`).run(totals[name]);
  return result;
}
