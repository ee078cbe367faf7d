import { appendFileSync, copyFileSync, readFileSync, rmSync, statSync, truncateSync } from 'node:fs';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { backUp } from '../../src/store/backup.js';
import {
  commit,
  eventsNumbered,
  idsNumbered,
  loggedIds,
  openStore,
  scratchFolder,
} from '../support/store.js';

const damages = {
  nothing: () => {},
  'a torn last line': (log) => truncateSync(log, statSync(log).size - 20),
  'a lost last newline': (log) => truncateSync(log, statSync(log).size - 1),
  'lost lines': (log) => truncateSync(log, 300),
  'being emptied': (log) => truncateSync(log, 0),
  'being deleted': (log) => rmSync(log),
  'zeros at the end': (log) => appendFileSync(log, Buffer.alloc(500)),
  'zeros in the middle': (log) => writeFileSync(log, readFileSync(log).fill(0, 250, 500)),
  'lines of noise at the end': (log) => appendFileSync(log, 'null\n\n{"id\n'),
};

describe('events.ndjson', () => {
  it.each(Object.keys(damages))('holds each event once after %s', (damage) => {
    const folder = scratchFolder();
    const store = openStore(folder);
    commit(store, { events: eventsNumbered(0, 10) });
    store.close();
    damages[damage](join(folder, 'events.ndjson'));
    const again = openStore(folder);
    expect(loggedIds(folder)).toEqual(idsNumbered(0, 10));
    commit(again, { events: eventsNumbered(10, 12) });
    expect(loggedIds(folder)).toEqual(idsNumbered(0, 12));
  });

  it('is rotated by renaming, and repaired across a rotation', () => {
    const folder = scratchFolder();
    const log = join(folder, 'events.ndjson');
    const limits = { event_log: 2000 };
    const store = openStore(folder, { limits });
    const { ino } = statSync(log);
    commit(store, { events: eventsNumbered(0, 30) });
    const both = () => [...loggedIds(folder, 'events.ndjson.1'), ...loggedIds(folder)];
    expect(statSync(`${log}.1`).ino).toBe(ino);
    expect(both()).toEqual(idsNumbered(0, 30));
    store.close();
    rmSync(log);
    openStore(folder, { limits });
    expect(both()).toEqual(idsNumbered(0, 30));
  });

  it('keeps what it holds beyond a restored backup, and repeats nothing', () => {
    const folder = scratchFolder();
    const backup = join(scratchFolder(), 'backup.db');
    let store = openStore(folder);
    commit(store, { events: eventsNumbered(0, 3) });
    backUp(folder, backup);
    commit(store, { events: eventsNumbered(3, 6) });
    store.close();
    copyFileSync(backup, join(folder, 'state.db'));
    store = openStore(folder);
    commit(store, { events: eventsNumbered(6, 7) });
    store.close();
    openStore(folder);
    expect(loggedIds(folder)).toEqual(idsNumbered(0, 7));
  });
});
