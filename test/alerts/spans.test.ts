import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkRules } from '../../src/engine/check.js';
import { compile, MINUTE, Rig } from './rig.js';

/** For a long run: ALERT_RUNS=2000 ALERT_SEED=7 npx vitest run test/alerts/spans */
const settings = { numRuns: Number(process.env.ALERT_RUNS ?? 25), seed: Number(process.env.ALERT_SEED ?? 1) };

const ORIGIN = '2026-03-10T23:30:00Z';
const MIDNIGHT = 30;
const total = (numbers) => numbers.reduce((a, b) => a + b, 0);
const area = (stood, of = (value) => value) => total(stood.map(({ value, minutes }) => of(value) * minutes));
const values = (stood) => stood.map(({ value }) => value);

/** What the manual says of each function, given the values that stood in the span, and the readings in it. */
const FUNCTIONS = {
  'avg(x': (stood) => (area(stood, () => 1) === 0 ? stood.at(-1).value : area(stood) / area(stood, () => 1)),
  'min(x': (stood) => Math.min(...values(stood)),
  'max(x': (stood) => Math.max(...values(stood)),
  'change(x': (stood) => stood.at(-1).value - stood[0].value,
  'increase(x': (stood) =>
    total(values(stood).map((x, index, all) => (x < all[index - 1] ? x : x - (all[index - 1] ?? x)))),
  'integral(x': (stood) => area(stood) * 60,
  'time(x > 1': (stood) => area(stood, (x) => Number(x > 1)) * 60,
  'sum(x': (_, readings) => (readings.length > 0 ? total(values(readings)) : undefined),
  'count(x > 1': (_, readings) => values(readings).filter((x) => x > 1).length,
};

/** Works a span out from all the readings that there ever were. Times are in minutes. */
function plainFigure(name, span, all, now, expire = Infinity) {
  const start = span === 'today' ? (now >= MIDNIGHT ? MIDNIGHT : -Infinity) : now - span;
  const numbers = all.filter(({ value }) => typeof value === 'number');
  if (span !== 'today' && !/^(count|time)/.test(name) && !(numbers[0]?.time <= start)) return undefined;
  const stood = all.flatMap(({ time, value }, index) => {
    const until = Math.min(time + expire, all[index + 1]?.time ?? Infinity);
    const minutes = Math.min(until, now) - Math.max(time, start);
    return until > start && typeof value === 'number' ? [{ value, minutes }] : [];
  });
  const readings = numbers.filter(({ time }) => (span === 'today' ? time >= start : time > start));
  return stood.length > 0 || /^(sum|count)/.test(name) ? FUNCTIONS[name](stood, readings) : undefined;
}

const SPANS = Object.keys(FUNCTIONS).flatMap((name) => [7, 'today'].map((span) => [name, span]));
const textOf = ([name, span]) => `${name}, ${span === 'today' ? span : `${span}m`})`;
const showing = (spans) => ({
  show: { each: 'ask', message: spans.map((span) => `{${textOf(span)}}`).join(' ') },
});
const ask = (rig) => rig.read('a', { ask: 1 }).messages()[0].split(' ').map(Number);

const steps = fc.array(
  fc.tuple(
    fc.constantFrom(0, 0.5, 1, 1, 2, 3, 9),
    fc.oneof(
      { weight: 10, arbitrary: fc.record({ value: fc.nat(4) }) },
      { weight: 1, arbitrary: fc.constant({ value: 'fault' }) },
      { weight: 2, arbitrary: fc.constant({}) },
      { weight: 1, arbitrary: fc.record({ stop: fc.nat(12) }) },
    ),
  ),
  { minLength: 20, maxLength: 40 },
);
const expiry = fc.constantFrom(undefined, 4);

function play(rig, script, expire, afterEach) {
  for (const [wait, step] of script) {
    rig.at(rig.minute + wait).read('other', { x: 99 });
    if ('value' in step) rig.read('a', { x: step.value }, expire && expire * MINUTE);
    afterEach(step);
  }
}

test('every function agrees with a plain model, through stops and expiries', () => {
  const agrees = (script, expire) => {
    const rig = new Rig(showing(SPANS), { a: {} }, ORIGIN);
    const readings = [];
    play(rig, script, expire, (step) => {
      if ('value' in step) readings.push({ time: rig.minute, value: step.value });
      if ('stop' in step) rig.restart(rig.minute + step.stop);
      const named = (figures) =>
        figures.map((figure, index) => `${textOf(SPANS[index])} ${Number(figure).toFixed(6)}`);
      expect(named(ask(rig))).toEqual(
        named(SPANS.map(([name, span]) => plainFigure(name, span, readings, rig.minute, expire))),
      );
    });
  };
  fc.assert(fc.property(steps, expiry, agrees), { ...settings, numRuns: Math.ceil(settings.numRuns / 2) });
});

test('a stop changes no event of a span that moves between readings', () => {
  const when = fc.constantFrom(
    'avg(x, 7m) > 2',
    'integral(x, 3m) > 300',
    'time(x > 1, today) > 400',
    'avg(x, today) > 2',
  );
  const same = (alert, script, expire) => {
    const [steady, stopped] = [false, true].map((stops) => {
      const rig = new Rig({ alert }, { a: {} }, ORIGIN);
      const events = [];
      play(rig, script, expire, (step) => {
        events.push(...rig.events());
        if (stops && !('value' in step)) rig.restart(rig.minute + (step.stop ?? 0));
        else rig.at(rig.minute + (step.stop ?? 0));
      });
      return [...events, ...rig.at(rig.minute + 20).events()].filter((event) => event.endsWith(' a'));
    });
    expect(stopped).toEqual(steady);
  };
  fc.assert(
    fc.property(fc.record({ when, for: fc.constantFrom(undefined, '100s') }), steps, expiry, same),
    settings,
  );
});

test.each([
  ['avg(t, 100m) > 8', 240, 1],
  ['integral(t, 100m) > 48000', 240, 1],
  ['min(t, 100m) > 8', 300, 0],
  ['time(t > 8, today) > 3600', 260, 1],
])('%s is noticed in silence, and nothing is written meanwhile', (when, minute, patience) => {
  const rig = new Rig({ warm: { when } }).read('a', { t: 4 }).at(200).read('a', { t: 14 });
  rig.engine.takeChanges();
  expect(rig.at(minute - 1).engine.dirty).toBe(false);
  const [raised] = rig.at(400).events();
  expect(parseFloat(raised)).toBeGreaterThanOrEqual(minute);
  expect(parseFloat(raised)).toBeLessThanOrEqual(minute + patience);
});

test('a span comes to rest, and the mean of one value is exactly that value', () => {
  const rig = new Rig({ warm: { when: 'avg(t, 7m) != 4.1' } });
  for (let minute = 0; minute < 30; minute += 1.37)
    rig.at(minute).read('a', { t: 'off line' }).read('a', { t: 4.1 });
  expect([rig.at(60).events(), rig.engine.nextDue()]).toEqual([[], undefined]);
});

test('memory does not grow with the readings, and the far edge is within 1 % of the length', () => {
  const spans = ['avg(x', 'max(x', 'increase(x', 'count(x > 1'].map((name) => [name, 100]);
  const rig = new Rig(showing(spans));
  const readings = [];
  const read = (count) => {
    for (let index = 0; index < count; index++) {
      readings.push({ time: rig.minute + 0.05, value: 10_000 - readings.length + (index % 3) });
      rig.at(rig.minute + 0.05).read('a', { x: readings.at(-1).value });
    }
    return [...rig.engine.snapshot()].length;
  };
  const [early, late] = [read(2500), read(3500)];
  expect(late).toBeLessThan(Math.min(early * 1.2, 300));
  rig.engine.takeChanges();

  const figures = ask(rig);
  spans.forEach(([name], index) => {
    const bounds = [99, 101].map((length) => plainFigure(name, length, readings, rig.minute));
    expect(figures[index], name).toBeGreaterThanOrEqual(Math.min(...bounds));
    expect(figures[index], name).toBeLessThanOrEqual(Math.max(...bounds));
  });
  const written = rig.read('a', { x: 5 }).engine.takeChanges();
  expect(
    written.filter(({ section, value }) => value && section.startsWith('engine.span')).length,
  ).toBeLessThanOrEqual(2 * spans.length);
});

test('a group follows its members, whose names may belong to other devices', () => {
  const devices = { a: { room: 1, pir: 'p' }, b: { room: 1, pir: 'q' }, c: { room: 1 }, p: {}, q: {} };
  const alerts = {
    empty: { devices: { room: 1 }, when: 'count(not pir.seen, group) == 2' },
    odd: { devices: { room: 1 }, when: 't > avg(t, group) + 3' },
  };
  expect(checkRules(compile(alerts, devices).rules)).toEqual([]);
  const rig = new Rig(alerts, devices)
    .read('p', { seen: false })
    .read('a', { t: 4 })
    .read('b', { t: 4 }, 5 * MINUTE);
  rig.at(1).read('q', { seen: false }).read('c', { t: 10 });
  expect(rig.events()).toEqual(['1 empty raised', '1 odd raised c']);
  expect(rig.restart(2).explain('empty')[0]).toContain('count(not pir.seen, group) = 2');
  expect(
    rig
      .at(6)
      .reload(alerts, { ...devices, b: { room: 2 } })
      .events(),
  ).toEqual(['5 odd cleared c', '6 empty cleared']);
});

test('a removed alert leaves no span behind', () => {
  const rig = new Rig(showing(SPANS))
    .read('a', { x: 1 })
    .at(1)
    .read('a', { x: 2 })
    .restart(2)
    .reload({})
    .restart(3);
  expect([rig.kept(), [...rig.engine.snapshot()].filter(({ section }) => section.includes('span'))]).toEqual([
    0,
    [],
  ]);
});
