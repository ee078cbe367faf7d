import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CLEARS, CONDITIONS, ORIGIN, PERIOD, PlainModel } from './plain-model.js';
import { MINUTE, Rig } from './rig.js';

/** For a long run: ALERT_RUNS=2000 ALERT_SEED=7 npx vitest run test/alerts/model */
const settings = { numRuns: Number(process.env.ALERT_RUNS ?? 40), seed: Number(process.env.ALERT_SEED ?? 1) };

const DEVICES = { a: {}, b: {}, c: {} };
const maybe = (...values) => fc.constantFrom(undefined, ...values);
const shared = { remind: maybe(3, 7), during: maybe(PERIOD.text) };

const level = fc.nat(3);
const reading = fc.record({
  device: fc.constantFrom('a', 'a', 'b'),
  values: fc.oneof(fc.record({ x: level }), fc.record({ y: level }), fc.record({ x: level, y: level })),
});
const action = fc.oneof(
  { weight: 12, arbitrary: reading },
  { weight: 2, arbitrary: fc.record({ stop: fc.nat(12) }) },
  { weight: 1, arbitrary: fc.record({ outage: fc.nat(12), stopAfter: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ edit: fc.nat(2) }) },
);
const steps = fc.array(fc.tuple(fc.nat(3), action), { minLength: 15, maxLength: 40 });

/** Other alerts come and go, and this one's wording changes. */
function edition(alert, number) {
  const written = Object.entries(alert).map(([key, value]) => [
    key,
    typeof value === 'number' ? `${value}m` : value,
  ]);
  const subject = { ...Object.fromEntries(written), message: `{device} ${number}` };
  return [
    { subject },
    { other: { when: 'avg(x, 4m) > 2', for: '2m' }, subject },
    { subject, other: { missing: '4m' } },
  ][number];
}

function compare(alert, expire, script) {
  const rig = new Rig(edition(alert, 0), DEVICES, ORIGIN);
  const model = new PlainModel(alert, Object.keys(DEVICES), expire);
  const events = [];
  const pass = (minutes) => model.pass(rig.at(rig.minute + minutes).minute);
  const stop = (minutes) => {
    events.push(...rig.events());
    model.pass(rig.restart(rig.minute + minutes).minute, true);
  };
  const setUp = (up) => [rig, model].forEach((side) => side.setUp(up));

  for (const [wait, step] of script) {
    pass(wait);
    if ('values' in step)
      [rig, model].forEach((side) => side.read(step.device, step.values, expire && expire * MINUTE));
    else if ('stop' in step) stop(step.stop);
    else if ('edit' in step) rig.reload(edition(alert, step.edit), DEVICES);
    else {
      setUp(false);
      pass(step.outage);
      if (step.stopAfter) stop(2);
      else setUp(true);
    }
  }
  pass(20);
  events.push(...rig.events());

  // Devices are independent, so only each one's own order is fixed.
  const byDevice = (list) => list.toSorted((a, b) => a.at(-1).localeCompare(b.at(-1)));
  expect(byDevice(events.filter((event) => !/ other (?!fault)/.test(event)))).toEqual(byDevice(model.events));
}

test('conditions agree with a plain model through stops and unrelated reloads', () => {
  const alert = fc.record({
    when: fc.constantFrom(...Object.keys(CONDITIONS)),
    clear: maybe(...Object.keys(CLEARS)),
    for: maybe(2, 5),
    min_on: maybe(4),
    min_off: maybe(6),
    ...shared,
  });
  fc.assert(fc.property(alert, maybe(5), steps, compare), settings);
});

test('silence agrees with a plain model through stops, outages and unrelated reloads', () => {
  const alert = fc.record({ missing: fc.constantFrom(3, 8), ...shared });
  fc.assert(fc.property(alert, maybe(5), steps, compare), { ...settings, numRuns: settings.numRuns / 2 });
});
