import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { VirtualClock } from '../../src/model/virtual-clock.js';
import { commit, NOON, openStore, range, scratchFolder } from '../support/store.js';

const SIZE = 100;
const entry = (number) => String(number).padEnd(SIZE);
const queued = (store, sink = 'up') =>
  store.outbox.head(sink, Infinity, Infinity).map(({ json }) => Number(json));

describe('the outbox', () => {
  it('offers nothing before its commit', () => {
    const store = openStore(scratchFolder());
    store.outbox.add('up', entry(1), false, null);
    expect(queued(store)).toEqual([]);
    commit(store);
    expect(queued(store)).toEqual([1]);
  });

  it('offers a batch within its count and its bytes, and one entry whatever its size', () => {
    const store = openStore(scratchFolder());
    for (const number of range(0, 10)) store.outbox.add('up', entry(number), number % 2 === 0, null);
    commit(store);
    const head = (count, bytes) => store.outbox.head('up', count, bytes).map(({ json }) => Number(json));
    expect([head(3, 1e6), head(10, 4.5 * SIZE), head(10, 1)]).toEqual([[0, 1, 2], [0, 1, 2, 3], [0]]);
  });

  it('drops the oldest readings first, and only then the oldest events', () => {
    const store = openStore(scratchFolder(), { limits: { outbox: 10 * SIZE } });
    const add = (numbers, reading) => {
      for (const number of numbers) store.outbox.add('up', entry(number), reading, null);
      commit(store);
    };
    add([0, 1, 2], false);
    add(range(100, 121), true);
    expect(queued(store)).toEqual([0, 1, 2, ...range(114, 121)]);
    add(range(3, 14), false);
    expect(queued(store)).toEqual(range(4, 14));
    expect(store.outbox.takeDrops()).toEqual(new Map([['up', 25]]));
  });

  it('offers nothing past a drop that a crash would undo', () => {
    const store = openStore(scratchFolder(), { limits: { outbox: 2.5 * SIZE } });
    for (const number of [0, 1]) store.outbox.add('up', entry(number), true, null);
    commit(store);
    store.outbox.add('up', entry(2), true, null);
    expect(queued(store)).toEqual([]);
    commit(store);
    expect(queued(store)).toEqual([1, 2]);
  });

  describe('when it is full and so is the disk', () => {
    function fill() {
      const [folder, clock, disk] = [scratchFolder(), new VirtualClock(NOON), { full: false }];
      const options = {
        clock,
        limits: { outbox: 2.5 * SIZE },
        disk() {
          if (disk.full) throw Object.assign(new Error('full'), { code: 'SQLITE_FULL' });
        },
      };
      const store = openStore(folder, options);
      for (const number of [0, 1]) store.outbox.add('up', entry(number), true, null);
      commit(store);
      disk.full = true;
      return { store, clock, disk };
    }

    it('takes back a drop whose commit failed, with its count', () => {
      const { store } = fill();
      store.outbox.add('up', entry(2), true, null);
      expect(store.outbox.takeDrops()).toEqual(new Map([['up', 1]]));
      expect(commit(store)).toBe(false);
      expect(queued(store)).toEqual([0, 1, 2]);
      expect(store.outbox.total('up')).toEqual({ count: 3, bytes: 3 * SIZE });
      expect(store.outbox.takeDrops()).toEqual(new Map([['up', -1]]));
    });

    it('does not bring back what was sent while the drop waited', () => {
      const { store } = fill();
      const [sending] = store.outbox.head('up', 1, Infinity);
      for (const number of [2, 3]) store.outbox.add('up', entry(number), true, null);
      store.outbox.remove('up', sending.number);
      commit(store);
      expect(queued(store)).toEqual([1, 2, 3]);
    });

    it('drops nothing that is stored until commits succeed, and is then within its cap again', () => {
      const { store, clock, disk } = fill();
      commit(store);
      for (const number of [2, 3, 4]) store.outbox.add('up', entry(number), true, null);
      commit(store);
      expect(queued(store)).toEqual([0, 1, 2, 3, 4]);
      disk.full = false;
      clock.pass(5000);
      expect(commit(store)).toBe(true);
      store.outbox.add('up', entry(5), true, null);
      commit(store);
      expect(queued(store)).toEqual([4, 5]);
      expect(store.outbox.takeDrops()).toEqual(new Map([['up', 4]]));
    });
  });

  it('is a queue, whatever the commits, failures and restarts', () => {
    const step = fc.constantFrom('event', 'reading', 'reading', 'commit', 'fail', 'send', 'restart');
    const property = fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
      const folder = scratchFolder();
      const clock = new VirtualClock(NOON);
      let failing = false;
      const disk = (moment) => {
        if (failing && moment === 'within') throw Object.assign(new Error('full'), { code: 'SQLITE_FULL' });
      };
      let store = openStore(folder, { clock, disk });
      let [stored, offered, staged] = [[], [], []];
      for (const [number, action] of steps.entries()) {
        if (action === 'event' || action === 'reading') {
          store.outbox.add('up', entry(number), action === 'reading', null);
          staged.push(number);
        } else if (action === 'send') {
          const last = store.outbox.head('up', 2, Infinity).at(-1);
          if (last) store.outbox.remove('up', last.number);
          offered = offered.slice(2);
        } else if (action === 'restart') {
          store.close();
          store = openStore(folder, { clock, disk });
          [offered, staged] = [stored, []];
        } else {
          failing = action === 'fail';
          clock.pass(5000);
          expect(commit(store)).toBe(!failing);
          [offered, staged] = [[...offered, ...staged], []];
          if (!failing) stored = offered;
        }
        expect(queued(store)).toEqual(offered);
        const count = offered.length + staged.length;
        expect(store.outbox.total('up')).toEqual({ count, bytes: count * SIZE });
      }
      store.close();
    });
    fc.assert(property, { seed: 11, numRuns: 40 });
  });
});
