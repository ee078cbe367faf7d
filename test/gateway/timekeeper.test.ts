import { expect, test } from 'vitest';
import { Timekeeper } from '../../src/gateway/timekeeper.js';
import { VirtualClock } from '../../src/model/virtual-clock.js';

const NOON = Date.parse('2026-03-10T12:00:00Z');
const HOUR = 3_600_000;

function keeper({ wall = NOON, lastCommit, reported } = {}) {
  const rig = { clock: new VirtualClock(wall), steps: [], reported };
  rig.time = new Timekeeper({
    clock: rig.clock,
    reported: () => rig.reported,
    tolerance: 500,
    lastCommit,
    stepped: (from, to) => rig.steps.push([from, to]),
  });
  return rig;
}

test('a step is told once, with the time that had really passed', () => {
  const { clock, time, steps } = keeper();
  clock.pass(700);
  clock.step(NOON + 6 * HOUR);
  clock.pass(300);
  expect([time.now(), time.now()]).toEqual([NOON + 6 * HOUR + 300, NOON + 6 * HOUR + 300]);
  expect(steps).toEqual([[NOON + 1000, NOON + 6 * HOUR + 300]]);
});

test('what fell due before a step runs on the old time, which is not trusted', () => {
  const [clock, seen] = [new VirtualClock(NOON), []];
  const look = () => seen.push([time.peek(), time.synchronised]);
  const time = new Timekeeper({
    clock,
    reported: () => true,
    tolerance: 500,
    beforeStep: look,
    stepped: look,
  });
  clock.pass(700);
  clock.step(NOON + HOUR);
  time.now();
  expect(seen).toEqual([
    [NOON + 700, false],
    [NOON + HOUR, true],
  ]);
});

test('a nudge backwards is no step, and time does not go back', () => {
  const { clock, time, steps } = keeper();
  clock.step(NOON - 200);
  expect(time.now()).toBe(NOON);
  clock.pass(1000);
  expect(time.now()).toBe(NOON + 800);
  expect(steps).toEqual([]);
});

test('a machine that boots in the past counts on from the last commit until its clock is set', () => {
  const { clock, time, steps } = keeper({ wall: 0, lastCommit: NOON });
  clock.pass(5000);
  expect([time.now(), time.synchronised]).toEqual([NOON + 5000, false]);

  clock.step(NOON - HOUR);
  expect([time.now(), time.synchronised, steps]).toEqual([NOON + 5000, false, []]);

  clock.step(NOON + HOUR);
  expect([time.now(), time.synchronised]).toEqual([NOON + HOUR, true]);
  expect(steps).toEqual([[NOON + 5000, NOON + HOUR]]);
});

test('a last commit in the future gives way to a clock that the system vouches for', () => {
  const rig = keeper({ lastCommit: NOON + 1000 * HOUR, reported: false });
  expect(rig.time.now()).toBe(NOON + 1000 * HOUR);
  rig.reported = true;
  expect([rig.time.now(), rig.time.synchronised]).toEqual([NOON, true]);
  expect(rig.steps).toEqual([[NOON + 1000 * HOUR, NOON]]);
});

test('a pause between reading the two clocks is no step', () => {
  const { clock, time, steps } = keeper();
  const monotonic = clock.monotonic.bind(clock);
  clock.monotonic = () => {
    clock.monotonic = monotonic;
    clock.pass(5000);
    return monotonic();
  };
  expect(time.now()).toBe(NOON + 5000);
  expect(steps).toEqual([]);
});
