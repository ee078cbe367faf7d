import { cpSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, it } from 'vitest';
import { VirtualClock } from '../../src/model/virtual-clock.js';
import { StoreReader } from '../../src/store/reader.js';
import {
  commit,
  DAY,
  eventNumber,
  eventsNumbered,
  idsNumbered,
  loggedIds,
  NOON,
  openStore,
} from '../support/store.js';
import { range, readingAt, rowsOf, scratchFolder, smallDisk } from '../support/store.js';

const row = (key, value = 'v'.repeat(100)) => ({ section: 'facts', key: String(key), value });
const kinds = (store) => store.takeNotices().map(({ kind }) => kind);
const setAside = (folder) => readdirSync(folder).filter((name) => name.includes('corrupt'));

/** A closed state with something in every table. */
function usedFolder(folder = scratchFolder()) {
  const store = openStore(folder);
  for (const { event } of eventsNumbered(0, 200)) store.outbox.add('up', JSON.stringify(event), false, null);
  const readings = range(0, 500).map((index) => readingAt(NOON + index, { value: Math.sin(index) }));
  commit(store, { state: range(0, 200).map((key) => row(key)), events: eventsNumbered(0, 200), readings });
  commit(store, { time: NOON + DAY });
  store.close();
  return folder;
}

/** Overwrites a page in the middle of a table. */
function spoil(folder, table) {
  const path = join(folder, 'state.db');
  const database = new Sqlite(path, { readonly: true });
  const query = "SELECT pgoffset, pgsize FROM dbstat WHERE name = ? AND pagetype != 'internal'";
  const pages = database.prepare(query).all(table);
  database.close();
  const { pgoffset, pgsize } = pages[Math.floor(pages.length / 2)];
  const file = openSync(path, 'r+');
  writeSync(file, Buffer.alloc(pgsize, 0xff), 0, pgsize, pgoffset);
  closeSync(file);
}

describe('a corrupt database', () => {
  const path = (folder) => join(folder, 'state.db');
  const damages = {
    'cut in half': (folder) => truncateSync(path(folder), statSync(path(folder)).size / 2),
    'cut by a page': (folder) => truncateSync(path(folder), statSync(path(folder)).size - 1024),
    'cut to nothing': (folder) => truncateSync(path(folder), 0),
    overwritten: (folder) => writeFileSync(path(folder), 'x'.repeat(9000)),
    'with a bad page of state': (folder) => spoil(folder, 'state'),
    'with one wrong letter': (folder) =>
      writeFileSync(
        path(folder),
        readFileSync(path(folder), 'latin1').replaceAll('facts77vv', 'facts77vw'),
        'latin1',
      ),
    'with a bad journal': (folder) => spoil(folder, 'journal'),
    'with a bad index of its queues': (folder) => spoil(folder, 'outbox_lanes'),
  };

  it.each(Object.keys(damages))('%s is set aside, and the gateway starts empty with a fault', (damage) => {
    const folder = usedFolder();
    damages[damage](folder);
    const damaged = readFileSync(path(folder));
    const store = openStore(folder);
    expect(store.takeNotices()).toMatchObject([
      { kind: 'fault', message: expect.stringMatching(/corrupt.*empty/) },
    ]);
    expect([rowsOf(store, 'facts'), store.outbox.total('up').count]).toEqual([{}, 0]);
    expect(readFileSync(join(folder, setAside(folder)[0])).equals(damaged)).toBe(true);
    expect(commit(store, { events: eventsNumbered(200, 201) })).toBe(true);
    expect(loggedIds(folder)).toEqual(idsNumbered(0, 201));
  });

  it('is reported at each start until one of them has committed', () => {
    const folder = usedFolder();
    damages.overwritten(folder);
    openStore(folder).close();
    const store = openStore(folder);
    expect(store.takeNotices()).toMatchObject([
      { kind: 'fault', message: expect.stringContaining('corrupt') },
    ]);
    commit(store);
    store.close();
    expect(kinds(openStore(folder))).toEqual([]);
  });

  it('is set aside with its WAL', () => {
    const [running, crashed] = [scratchFolder(), scratchFolder()];
    commit(openStore(running), { state: [row(1)] });
    cpSync(running, crashed, { recursive: true });
    const wal = readFileSync(`${path(crashed)}-wal`);
    truncateSync(path(crashed), 0);
    openStore(crashed);
    expect(setAside(crashed)).toEqual([
      'state.db.corrupt-20260310T120000Z',
      'state.db.corrupt-20260310T120000Z-wal',
    ]);
    expect(readFileSync(join(crashed, setAside(crashed)[1])).equals(wal)).toBe(true);
  });

  const readWhole = (store) => [...store.fromHistory((history) => history.readings({}))];
  it.each([
    ['history', (store) => [...store.history({})], 200],
    ['history', (store) => expect(() => readWhole(store)).toThrow(/malformed/), 200],
    ['events', (store) => store.eventsAfter(undefined, Infinity), 200],
    ['outbox', (store) => store.outbox.head('up', Infinity, Infinity), 190],
  ])(
    'that is met while reading its %s is replaced, keeping the state and the queues',
    (table, read, queued) => {
      const folder = usedFolder();
      spoil(folder, table);
      const store = openStore(folder);
      expect(kinds(store)).toEqual([]);
      read(store);
      expect([kinds(store), store.dirty]).toEqual([['fault'], true]);
      expect(commit(store, { events: eventsNumbered(200, 201) }, () => [row('from memory', '1')])).toBe(true);
      store.close();

      const again = openStore(folder);
      expect([kinds(again), rowsOf(again, 'facts')]).toEqual([[], { 'from memory': '1' }]);
      expect(again.outbox.head('up', Infinity, Infinity).length).toBeGreaterThanOrEqual(queued);
      expect(loggedIds(folder)).toEqual(idsNumbered(0, 201));
    },
  );

  it('that has one damaged block of history costs only that block', () => {
    const folder = scratchFolder();
    const store = openStore(folder);
    const readings = range(0, 6144).map((index) => readingAt(NOON + index, { value: Math.sin(index) }));
    commit(store, { readings, events: [{ event: eventNumber(0, { kind: 'raised' }) }] });
    commit(store, { time: NOON + DAY });
    commit(store, { time: NOON + DAY, readings: [readingAt(NOON + DAY)] });
    const database = new Sqlite(path(folder));
    database.exec(`UPDATE blocks SET items = zeroblob(99) WHERE first = ${NOON + 2048}`);
    database.close();
    expect([...store.history({})]).toHaveLength(2048);
    expect(kinds(store)).toEqual(['fault']);
    const times = Array.from(store.history({}), ({ time }) => time - NOON);
    expect(times).toEqual([...range(0, 2048), ...range(4096, 6144), DAY]);
    expect([...store.keptEventsNewestFirst()]).toMatchObject([{ id: 'e0' }]);
  });

  it('that is met by a commit does not cost that commit', () => {
    const folder = usedFolder();
    spoil(folder, 'outbox');
    const store = openStore(folder);
    store.outbox.remove('up');
    expect(commit(store, { events: eventsNumbered(200, 201) }, () => [row('k', '1')])).toBe(true);
    expect([kinds(store), rowsOf(store, 'facts'), store.outbox.total('up').count]).toEqual([
      ['fault'],
      { k: '1' },
      0,
    ]);
    expect(store.event('e200')).toBeDefined();
  });
});

describe('a full disk', () => {
  it('leaves queues and events working from memory, and the state is whole once there is room', (context) => {
    const disk = smallDisk(context);
    const clock = new VirtualClock(NOON);
    const store = openStore(disk.folder, { clock, temporary: false });
    const facts = new Map();
    const snapshot = () => [...facts].map(([key, value]) => row(key, value));
    const tick = (number) => {
      facts.set(number, 'v').delete(number - 2);
      store.identities.add('site', `m${number}`);
      store.outbox.add('up', String(number), false, null);
      const state = [row(number, 'v'), { ...row(number - 2), value: undefined }];
      clock.pass(1000);
      const record = {
        state,
        events: eventsNumbered(number, number + 1),
        readings: [readingAt(NOON + number)],
      };
      return commit(store, record, snapshot);
    };
    range(0, 5).forEach(tick);
    disk.fill();
    expect(range(5, 60).map(tick).at(-1)).toBe(false);
    expect(store.status()).toMatchObject({ durable: false, cause: expect.stringMatching(/full/) });
    expect(store.outbox.head('up', 100, 1e6).map(({ json }) => Number(json))).toEqual(range(0, 60));
    expect(store.eventsAfter('e1', 100).map(({ id }) => id)).toEqual(idsNumbered(2, 60));
    store.outbox.remove('up', store.outbox.head('up', 50, 1e6).at(-1).number);

    disk.free();
    expect(tick(60)).toBe(true);
    expect(kinds(store)).toEqual(['fault', 'cleared']);
    store.close();
    const again = openStore(disk.folder);
    expect(rowsOf(again, 'facts')).toEqual({ 59: 'v', 60: 'v' });
    expect(again.outbox.head('up', 100, 1e6).map(({ json }) => Number(json))).toEqual(range(50, 61));
    expect([again.identities.has('site', 'm30'), [...again.history({})].length]).toEqual([true, 61]);
    expect(loggedIds(disk.folder)).toEqual(idsNumbered(0, 61));
  });

  it.for(['full', 'read-only'])(
    'that is %s at the start is still read, and written later',
    (fault, context) => {
      const disk = smallDisk(context);
      usedFolder(disk.folder);
      if (fault === 'full') disk.fill();
      else disk.remount('ro');
      const reader = StoreReader.open(disk.folder);
      expect(reader.lastEvents(1)[0].id).toBe('e199');
      reader.close();

      const clock = new VirtualClock(NOON);
      const store = openStore(disk.folder, { clock });
      expect([Object.keys(rowsOf(store, 'facts')).length, store.outbox.total('up').count]).toEqual([
        200, 200,
      ]);
      clock.pass(1000);
      expect(commit(store, { events: eventsNumbered(200, 201) })).toBe(false);
      if (fault === 'full') disk.free();
      else disk.remount('rw');
      store.retryNow();
      expect(commit(store, {}, () => [row('k', '1')])).toBe(true);
      expect([kinds(store), setAside(disk.folder)]).toEqual([['fault', 'cleared'], []]);
      expect(loggedIds(disk.folder)).toEqual(idsNumbered(0, 201));
      expect(() => openStore(disk.folder)).toThrow(/already running/);
    },
  );

  it('at the very first start is no reason to stop', (context) => {
    const disk = smallDisk(context);
    disk.fill();
    const store = openStore(disk.folder);
    expect(commit(store, { events: eventsNumbered(0, 1) })).toBe(false);
    disk.free();
    store.retryNow();
    expect(commit(store)).toBe(true);
    expect(loggedIds(disk.folder)).toEqual(['e0']);
  });

  it('that something else has nearly filled stops the history from growing, and does not empty it', (context) => {
    const disk = smallDisk(context, '15m');
    const store = openStore(disk.folder);
    const readings = range(0, 150_000).map((index) => readingAt(NOON + index, { value: Math.sin(index) }));
    commit(store, { readings });
    const before = store.status().historyBytes;
    writeFileSync(join(disk.folder, 'other'), Buffer.alloc(5_000_000));
    do commit(store, { time: NOON + DAY });
    while (store.behind);
    expect(store.status().historyBytes).toBeGreaterThan(before / 2);
  });

  it('that something else has nearly filled costs a small history only its oldest few readings', (context) => {
    const disk = smallDisk(context, '20m');
    const store = openStore(disk.folder, { history: 1000 * DAY });
    for (const day of range(0, 40)) {
      const time = NOON + day * DAY;
      const readings = range(0, 1440).map((minute) =>
        readingAt(time + minute * 60_000, { value: Math.sin(day * 1440 + minute) }),
      );
      commit(store, { time: time + DAY, readings });
    }
    writeFileSync(join(disk.folder, 'other'), Buffer.alloc(13_000_000));
    do commit(store, { time: NOON + 42 * DAY });
    while (store.behind);
    expect(store.takeNotices().map(({ reason }) => reason)).toEqual(['thinned']);
    expect([...store.history({})].length).toBeGreaterThan(0.8 * 40 * 1440);
  });

  it('is never caused by history', (context) => {
    const store = openStore(smallDisk(context, '12m').folder, { history: 1000 * DAY });
    const noise = (seed) =>
      range(0, 60)
        .map((index) => Math.sin(seed * 60 + index).toString(36))
        .join('');
    for (const day of range(0, 160)) {
      const time = NOON + day * DAY;
      const readings = range(0, 200).map((index) => readingAt(time, { value: noise(day * 200 + index) }));
      expect(commit(store, { time, readings })).toBe(true);
    }
    const days = [...store.history({})].map(({ time }) => (time - NOON) / DAY);
    expect(days[0]).toBeGreaterThan(0);
    expect(days.at(-1)).toBe(159);
  });

  it('costs readings before events when memory runs out too, and counts them', () => {
    const disk = () => {
      throw Object.assign(new Error('full'), { code: 'SQLITE_FULL' });
    };
    const store = openStore(scratchFolder(), { disk, limits: { unsaved: 20_000 } });
    for (const number of range(0, 50)) {
      store.outbox.add('up', '"alert"', false, null);
      for (const json of Array(10).fill('0'.padEnd(100))) store.outbox.add('up', json, true, null);
      commit(store, {
        events: eventsNumbered(number, number + 1),
        readings: Array(10).fill(readingAt(NOON)),
      });
    }
    const queued = store.outbox.head('up', Infinity, Infinity);
    expect(queued.filter(({ json }) => json === '"alert"')).toHaveLength(50);
    expect(store.outbox.total('up').bytes).toBeLessThan(20_000);
    expect(queued.length + store.outbox.takeDrops().get('up')).toBe(550);
    expect(store.eventsAfter(undefined, 100)).toHaveLength(50);
    expect(store.status()).toMatchObject({
      lostEvents: 0,
      lostReadings: 500 - [...store.history({})].length,
    });
    expect(kinds(store)).toEqual(['fault']);
  });
});
