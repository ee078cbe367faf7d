import { expect, test } from 'vitest';
import { tagClashes } from '../../src/alerts/waiting.js';
import { compile, Rig } from './rig.js';

test('says how far each device has come, the most urgent first', () => {
  const tags = { limit: 8 };
  const rig = new Rig(
    { warm: { when: 't > limit', for: '15m', clear: 't < 6' } },
    { a: tags, b: tags, c: tags, 'd é': tags },
  );
  rig.read('c', { t: 12 }).read('a', { t: 7 }).at(11).read('d é', { t: 9.1 }).at(20);
  expect(rig.explain('warm')).toEqual([
    'c: open, began 20 min ago; clears when t < 6 (t = 12, limit = 8)',
    'd é: true for 9 min of 15 min (t = 9.1, limit = 8)',
    'b: unknown (t has no value, limit = 8)',
    'a: false (t = 7, limit = 8)',
  ]);
});

test('tells of spans, periods and silences', () => {
  const rig = new Rig({
    span: { when: 'avg(t, 10m) > 1 and avg(t, today) > 1 and count(u, 1m) < 1' },
    night: { when: 'a.t > 1', during: '19:00-07:00' },
    check: { at: '16:00', when: 't > 1' },
    quiet: { missing: '5m' },
  });
  rig.read('a', { t: 2, u: 0 }).at(1).read('a', { t: 3 }).at(4);
  expect(['span', 'night', 'check', 'quiet'].flatMap((name) => rig.explain(name))).toEqual([
    'a: unknown (avg(t, 10m) needs 6 min more of readings, avg(t, today) = 2.75, count(u, 1m) = 0)',
    'false (outside 19:00-07:00, a.t = 3)',
    'a: true, and waits for 16:00 (t = 3)',
    'a: silent for 3 min of 5 min',
  ]);
  expect(rig.at(9).explain('quiet')).toEqual(['a: open, silent for 8 min; clears at its next reading']);
});

test('says whether the next reading would match an alert with each', () => {
  const rig = new Rig({
    pressed: { each: 'action', when: 't > 5 and count(action, 1m) < 2' },
    always: { each: 'action', devices: 'a' },
    night: { each: 'action', devices: 'a', during: '19:00-07:00' },
  });
  rig.read('a', { t: 6, action: 1 }).read('b', { t: 4 }).read('c', { action: 1 });
  expect(['pressed', 'always', 'night'].flatMap((name) => rig.explain(name))).toEqual([
    'a: true, and waits for the next action (t = 6, count(action, 1m) = 1)',
    'c: unknown (t has no value, count(action, 1m) = 1)',
    'b: false (t = 4, count(action, 1m) = 0)',
    'a: true, and waits for the next action',
    'a: false (outside 19:00-07:00)',
  ]);
});

test.each([
  [{ when: 'temprature > 8' }, 'no device has a property "temprature"; did you mean "temperature"?'],
  [{ when: 'lamp.temperature > 8' }, 'no device that it looks at has a property "temperature"'],
  [{ when: 'lamb.state' }, 'there is no device or tag "lamb"; did you mean "lamp"?'],
  [{ when: 'pir.occupancy' }, 'the tag "pir" names no device that is known'],
  [{ when: 'state', devices: 'freezer*' }, 'no device matches its "devices"'],
])('finds what keeps %j from ever firing', (alert, problem) => {
  const rig = new Rig({ alert }, { fridge: { pir: 'nobody' } });
  expect(rig.read('fridge', { temperature: 4 }).read('lamp', { state: false }).explain('alert')[0]).toBe(
    problem,
  );
});

test('warns of a name that is both a tag and a property of one device', () => {
  const { alerts, devices } = compile({ warm: { when: 't > limit' } }, { a: { limit: 8 }, b: {} });
  const latest = ['a', 'b'].map((device) => ({ device, property: 'limit' }));
  expect(tagClashes(alerts[0], devices, latest)).toEqual([
    'alert "warm": "limit" is both a tag and a property of "a", and the alert sees the tag; rename or unset the tag',
  ]);
});
