import type { Database } from 'better-sqlite3';

/** "RETE", in the file's header: it tells our databases from any other. */
export const APPLICATION_ID = 0x52455445;

/**
 * The step at index N takes a database from format N to format N + 1. A released step is never edited:
 * add one, and add a state folder of the release to test/store/formats.
 */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE owner (gateway TEXT NOT NULL);
   CREATE TABLE state (
     section TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, sum INTEGER NOT NULL,
     PRIMARY KEY (section, key)
   ) WITHOUT ROWID;
   CREATE TABLE journal (
     slot INTEGER PRIMARY KEY, entry INTEGER NOT NULL, time REAL NOT NULL, bytes BLOB NOT NULL
   );
   WITH RECURSIVE slots (slot) AS (SELECT 0 UNION ALL SELECT slot + 1 FROM slots WHERE slot < 255)
     INSERT INTO journal SELECT slot, -(1 << 40), 1 << 40, zeroblob(960) FROM slots;
   CREATE TABLE events (position INTEGER PRIMARY KEY, id TEXT NOT NULL, json TEXT NOT NULL, evidence TEXT);
   CREATE INDEX events_by_id ON events (id);
   CREATE TABLE outbox (
     number INTEGER PRIMARY KEY, sink TEXT NOT NULL, reading INTEGER NOT NULL, size INTEGER NOT NULL,
     stamp TEXT, json TEXT NOT NULL
   );
   CREATE INDEX outbox_lanes ON outbox (sink, reading, number, size);
   CREATE TABLE history (
     position INTEGER PRIMARY KEY, earliest REAL NOT NULL, latest REAL NOT NULL, arrived REAL NOT NULL,
     run BLOB NOT NULL
   );`,
];

export function formatOf(database: Database): number {
  return database.pragma('user_version', { simple: true }) as number;
}

/** Brings a database up to date in one transaction, so that a power cut leaves the old format or the new. */
export function migrate(database: Database, migrations: readonly string[] = MIGRATIONS): void {
  const steps = migrations.slice(formatOf(database));
  if (steps.length === 0) return;
  database.transaction(() => {
    for (const step of steps) database.exec(step);
    database.pragma(`application_id = ${APPLICATION_ID}`);
    database.pragma(`user_version = ${migrations.length}`);
  })();
}
