/** Copies what a damaged database still yields into a new one: the queues, the events and the history. */
import type { Database } from 'better-sqlite3';
import { BlockTable } from './history/block-table.js';
import { KeptEvents } from './history/kept-events.js';
import { changeTotals } from './history/totals.js';
import { parseStored, unpackBytes } from './packing.js';

type Row = Record<string, unknown>;

const checkJson = ({ json }: Row) => parseStored(json as string);

/** Each table's check throws if the row is damaged. */
const TABLES: Record<string, (row: Row) => unknown> = {
  outbox: checkJson,
  events: checkJson,
  kept_events: checkJson,
  history: ({ run }) => unpackBytes(run as Buffer),
  series: ({ name }) => parseStored(name as string),
  blocks: ({ outline, items }) => [unpackBytes(outline as Buffer), unpackBytes(items as Buffer)],
  history_totals: () => {},
};

export function salvage(from: Database, to: Database): void {
  to.transaction(() => {
    for (const [table, check] of Object.entries(TABLES)) copyReadable(from, to, table, check);
    to.exec(`DELETE FROM history_totals WHERE rowid < (SELECT max(rowid) FROM history_totals);
             DELETE FROM blocks WHERE series NOT IN (SELECT id FROM series)`);
    changeTotals(to, (totals) => {
      const blocks = new BlockTable(to);
      totals.wholeBytes = blocks.countBytes(0);
      totals.thinnedBytes = blocks.countBytes(1);
      totals.eventBytes = new KeptEvents(to).countBytes();
    });
  })();
}

/** Copies rows from each end towards a page that cannot be read, so that one bad page costs only its own rows. */
function copyReadable(from: Database, to: Database, table: string, check: (row: Row) => unknown): void {
  const columns = to.prepare(`SELECT * FROM ${table}`).columns();
  const insert = to.prepare(
    `INSERT OR IGNORE INTO ${table} VALUES (${columns.map(({ name }) => `@${name}`).join()})`,
  );
  for (const order of ['ASC', 'DESC']) {
    const copied = succeeds(() => {
      for (const row of from.prepare<[], Row>(`SELECT * FROM ${table} ORDER BY 1 ${order}`).iterate())
        if (succeeds(() => check(row))) insert.run(row);
    });
    if (copied) return;
  }
}

function succeeds(work: () => unknown): boolean {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}
