/** A long history in format 1, which is the first release's fixture with more runs added as that release wrote them. */
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import { expect, it, onTestFinished } from 'vitest';
import { backUp } from '../../src/store/backup.js';
import { StoreReader } from '../../src/store/reader.js';
import { commit, openStore, range, scratchFolder, smallDisk } from '../support/store.js';
import { at, startSite } from './formats/site.js';

const [RUNS, LENGTH, DEVICES] = [66, 500, 30];
const START = at('00:00');
const OLD = { device: (name) => name.startsWith('old') };
const valueAt = (number) => Math.round(1000 * Math.sin(number * number)) / 100;
/** Every 97th reading came an hour late. */
const ageAt = (number) => (number % 97 === 0 ? 3_600_500 : 0);
const text = (readings) =>
  Array.from(readings, ({ device, time, value }) => `${device} ${time} ${value}`).join();

const ARRIVED = range(0, RUNS * LENGTH).map((number) => ({
  device: `old${number % DEVICES}`,
  time: START + number * 1000 - ageAt(number),
  value: valueAt(number),
}));
const BY_TIME = text(ARRIVED.toSorted((a, b) => a.time - b.time));

function oldFolder(folder = scratchFolder()) {
  cpSync(join(import.meta.dirname, 'formats/1'), folder, { recursive: true });
  const database = new Sqlite(join(folder, 'state.db'));
  database.pragma('synchronous = OFF');
  let position = database.prepare('SELECT max(position) FROM history').pluck().get();
  for (const run of range(0, RUNS)) {
    const numbers = range(run * LENGTH, (run + 1) * LENGTH);
    const times = numbers.map((number) => ARRIVED[number].time);
    const columns = [
      range(0, DEVICES).map((device) => ['site', `old${device}`, 'temperature']),
      numbers.map((number) => number % DEVICES),
      numbers.map((number, index) => (index === 0 ? START + number * 1000 : 1000)),
      numbers.map(ageAt),
      numbers.map(valueAt),
    ];
    const bytes = deflateSync(JSON.stringify(columns));
    const row = [
      (position += bytes.length + 48),
      Math.min(...times),
      Math.max(...times),
      START + numbers.at(-1) * 1000,
    ];
    database.prepare('INSERT INTO history VALUES (?, ?, ?, ?, ?)').run(row, bytes);
  }
  database.close();
  return folder;
}

function expectWhole(folder) {
  const reader = StoreReader.open(folder);
  expect(text(reader.history(OLD)) === BY_TIME, 'by time').toBe(true);
  expect(text(reader.arrivals(OLD)) === text(ARRIVED), 'by arrival').toBe(true);
  expect([...reader.keptEvents({ since: at('12:15') })][0]).toMatchObject({
    kind: 'raised',
    device: 'fridge1',
  });
  reader.close();
}

function runsLeft(folder) {
  const database = new Sqlite(join(folder, 'state.db'), { readonly: true });
  onTestFinished(() => database.close());
  return database.prepare('SELECT count(*) FROM history').pluck().get();
}

it('is read whole before any gateway has upgraded it, and is left as it is', () => {
  const folder = oldFolder();
  const before = readFileSync(join(folder, 'state.db'));
  expectWhole(folder);
  expect(readFileSync(join(folder, 'state.db')).equals(before)).toBe(true);
});

it('is read whole by a command that began before the upgrade, and is backed up whole at any step', () => {
  const folder = oldFolder();
  const copies = [];
  const takeBackup = () => backUp(folder, join((copies[copies.length] = scratchFolder()), 'state.db'));
  takeBackup();
  // As a gateway of the first release leaves it.
  new Sqlite(join(folder, 'state.db')).exec('PRAGMA journal_mode = WAL').close();
  const reader = StoreReader.open(folder);
  onTestFinished(() => reader.close());
  const store = openStore(folder);
  commit(store, { time: at('13:12') });
  takeBackup();
  while (store.behind) commit(store, { time: at('13:12') });
  expect(text(reader.history(OLD)) === BY_TIME).toBe(true);
  for (const copy of copies) expectWhole(copy);
});

it('is whole after every step of a migration that is stopped each time, even if it is over its limit', () => {
  const folder = oldFolder();
  let steps = 0;
  for (; steps < 3 || runsLeft(folder) > RUNS / 2; steps++) {
    const store = openStore(folder, { limits: { history: 10_000 } });
    commit(store, { time: at('13:12') });
    store.close();
    expectWhole(folder);
  }
  expect(runsLeft(folder)).toBeGreaterThan(0);
});

it('loses nothing to a disk that fills during the migration, which ends once there is room', (context) => {
  const disk = smallDisk(context, '15m');
  const store = openStore(oldFolder(disk.folder));
  commit(store, { time: at('13:12') });
  disk.fill();
  for (const time of ['13:13', '14:30', '15:40']) commit(store, { time: at(time) });
  expect(runsLeft(disk.folder)).toBeGreaterThan(0);
  expect(text(store.history(OLD)) === BY_TIME).toBe(true);
  disk.free();
  store.retryNow();
  do commit(store, { time: at('17:00') });
  while (store.behind);
  expect(runsLeft(disk.folder)).toBe(0);
  expectWhole(disk.folder);
});

it('is migrated by a gateway that raises and clears alerts meanwhile', async () => {
  const folder = oldFolder();
  const site = await startSite(folder, '13:12', 'new', async () => {});
  onTestFinished(site.stop);
  const { store } = site.gateway;
  site.report('fridge1', 4);
  site.gateway.commit();
  expect([store.behind, store.eventsNewestFirst().next().value.kind]).toEqual([true, 'cleared']);
  site.waitUntil('13:13');
  expect([store.behind, runsLeft(folder)]).toEqual([false, 0]);
  expectWhole(folder);
});
