import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { defaultLimits } from '../../src/model/limit.js';
import { VirtualClock } from '../../src/model/virtual-clock.js';
import { storeLimits } from '../../src/store/limits.js';
import { Store } from '../../src/store/store.js';

export const NOON = Date.parse('2026-03-10T12:00:00Z');
export const DAY = 86_400_000;

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'retegate-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function openStore(folder, { limits = {}, ...options } = {}) {
  const store = new Store({
    folder,
    gateway: 'local',
    history: 7 * DAY,
    clock: new VirtualClock(NOON),
    temporary: true,
    limits: { ...defaultLimits(storeLimits), ...limits },
    ...options,
  });
  onTestFinished(() => store.close());
  return store;
}

export function commit(store, record = {}, snapshot = () => []) {
  return store.commit({ time: NOON, state: [], events: [], readings: [], ...record }, snapshot);
}

export const eventNumber = (number, more = {}) => ({
  id: `e${number}`,
  time: new Date(NOON + number).toISOString(),
  gateway: 'local',
  rule: 'warm',
  kind: 'match',
  ...more,
});

export const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);
export const eventsNumbered = (from, to) => range(from, to).map((number) => ({ event: eventNumber(number) }));
export const idsNumbered = (from, to) => range(from, to).map((number) => `e${number}`);

export const readingAt = (time, more = {}) => ({
  source: 'site',
  device: 'fridge1',
  property: 'temperature',
  value: 4.5,
  time,
  arrival: time,
  ...more,
});

export const rowsOf = (reader, section) =>
  Object.fromEntries([...reader.read(section)].map(({ key, value }) => [key, value]));

export const loggedIds = (folder, file = 'events.ndjson') =>
  readFileSync(join(folder, file), 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line).id);

/** A small file system of its own for one test. Skips the test where none can be mounted, except under CI. */
export function smallDisk(context, size = '4m') {
  const folder = scratchFolder();
  const mount = (...options) => execFileSync('mount', [...options, folder], { stdio: 'pipe' });
  try {
    mount('-t', 'tmpfs', '-o', `size=${size}`, 'tmpfs');
  } catch (error) {
    if (process.env.CI) throw error;
    context.skip('a tmpfs cannot be mounted here');
  }
  onTestFinished(() => void execFileSync('umount', ['--lazy', folder]));
  const filler = join(folder, 'filler');
  return {
    folder,
    fill() {
      try {
        writeFileSync(filler, Buffer.alloc(16_000_000));
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
      }
    },
    free: () => rmSync(filler),
    remount: (mode) => mount('-o', `remount,${mode}`),
  };
}
