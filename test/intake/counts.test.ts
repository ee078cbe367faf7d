import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { readingShape } from '../../src/formats/options.js';
import { intakeOf, NOON, planOf } from '../support/intake.js';

test('a flood of failed fields is counted, logged once a minute, and costs no good reading', async () => {
  const board = await intakeOf();
  for (let count = 0; count < 10_000; count++) board.serial('temp:nan light:812\r\n', NOON + count * 10);
  expect(board.counts()).toMatchObject({ received: 10_000, accepted: 10_000, readings: 10_000 });
  expect(board.reasons()).toEqual({ 'unknown value': 10_000 });
  expect(board.logged.map(({ count }) => count)).toEqual([1, 6001]);
});

test('every message is counted once, and a rejection is logged with a sample and laid to its device', async () => {
  const source = await intakeOf({ source: { topics: ['{device}'] } });
  for (const payload of ['t:1', '{"t":', '']) source.send(payload, { topic: 'a' });
  source.intake.message('in', { dropped: { reason: 'redelivered', detail: 'it came again' } }, NOON);
  source.intake.message('in', { fault: { reason: 'time-out', detail: 'no answer' }, device: 'a' }, NOON);
  source.refusal = 'rule "spin" ran away';
  source.send('t:2', { topic: 'a' });
  expect(source.counts()).toMatchObject({ received: 6, accepted: 1, rejected: 3, dropped: 2 });
  expect(source.logged[0]).toMatchObject({ source: 'in', reason: 'bad JSON', sample: '{"t":' });
  expect(source.intake.status().devices).toMatchObject([{ device: 'a', rejects: 2, lastReject: 'time-out' }]);
});

test('a reload keeps the header, the half-read line and the counts, and applies the new settings', async () => {
  const board = await intakeOf();
  board.serial('a,b\n1,2\n3,');
  board.intake.reconfigure(await planOf({ source: { properties: { b: { scale: 10 } } } }));
  expect(board.serial('4\n')).toEqual(['a=3', 'b=40']);
  expect(board.counts().received).toBe(3);
});

test('a header outlives a restart, and is written only when it changes', async () => {
  const board = await intakeOf();
  board.serial('a,b\n');
  const state = board.intake.state.takeChanges();
  board.serial('1,2\na,b\n');
  expect(board.intake.state.dirty).toBe(false);
  expect([...board.intake.state.snapshot()]).toEqual(state);
  expect((await intakeOf({}, { state })).serial('3,4\n')).toEqual(['a=3', 'b=4']);
});

describe('a limit names its key, and the next good reading is handled', () => {
  const EX = 'http://example.org/';

  test('a line of 16 MB', async () => {
    const board = await intakeOf();
    const chunk = Buffer.alloc(4096, '1');
    for (let count = 0; count < 4096; count++) board.serial(chunk);
    expect(board.serial('11\nt:1\n')).toEqual(['t=1']);
    expect(board.rejections).toEqual([expect.stringContaining('limits.line')]);
  });

  test.each([
    ['message', 'auto', () => Buffer.alloc(64 * 1024 * 1024, '1')],
    ['nesting', 'auto', () => `${'{"a":'.repeat(20_000)}1${'}'.repeat(20_000)}`],
    ['nesting', 'json', () => '['.repeat(20_000)],
    ['nesting', 'json-ld', () => '['.repeat(20_000)],
    ['values', 'json', () => `[${'{},'.repeat(1_000_000)}1]`],
    ['values', 'csv', () => '1,'.repeat(1_000_000)],
    ['values', 'auto', () => 'a:1\n'.repeat(1_000_000)],
    ['values', 'turtle', () => `<${EX}a> <${EX}b> ${'1,'.repeat(1_000_000)}1 .`],
    ['values', 'turtle', () => `<${EX}a> <${EX}b> ${'('.repeat(1_000_000)}`],
    [
      'message',
      'turtle',
      () => `@prefix : <${EX}${'a'.repeat(1_000_000)}> . :a :b ${':c,'.repeat(1000)}:c .`,
    ],
    ['name', 'json', () => `{"${'a'.repeat(1000)}":1}`],
    ['name', 'json', () => `{"device":"${'a'.repeat(1000)}","t":1}`],
    ['text', 'json', () => `{"t":"${'a'.repeat(5000)}"}`],
  ])('limits.%s in %s (%#)', async (key, format, payload) => {
    const source = await intakeOf({ source: { format } });
    source.send(payload());
    expect(source.rejections).toEqual([expect.stringContaining(`limits.${key} is`)]);
    source.send({ turtle: `<${EX}a> <${EX}b> 1 .`, 'json-ld': { [`${EX}b`]: 1 } }[format] ?? '1');
    expect(source.receipt.fate).toBe('accepted');
  });

  test('endless device names, through a restart; known and declared devices go on', async () => {
    const settings = { limits: { devices: 100 }, devices: { fridge: {} } };
    const before = await intakeOf(settings);
    for (let count = 0; count < 20_000; count++) before.send({ device: `d${count}`, t: 1 });
    expect(before.reasons()).toEqual({ 'limits.devices': 19_900 });
    expect(before.intake.status().devices).toHaveLength(100);
    const after = await intakeOf(settings, { latest: before.latest });
    expect(['new', 'd7', 'fridge'].flatMap((device) => after.send({ device, t: 2 }))).toEqual([
      'd7.t=2',
      'fridge.t=2',
    ]);
  });

  test('endless property names, of one device or of all', async () => {
    const source = await intakeOf({ limits: { properties: 2, series: 3 } });
    expect(source.send({ device: 'a', x: 1, y: 1, z: 1 })).toEqual(['a.x=1', 'a.y=1']);
    expect(source.send({ device: 'b', x: 1, y: 1 })).toEqual(['b.x=1']);
    expect(source.reasons()).toEqual({ 'limits.properties': 1, 'limits.series': 1 });
  });
});

test.each([
  [{ topics: ['a/#/b'] }, 'last level'],
  [{ topics: ['a/dev-{device}'] }, 'whole level'],
  [{ timezone: 'Europe/Berln' }, 'time zone'],
  [{ keep: 'always' }, 'latest, none, forever'],
  [{ stream: 'people' }, 'full IRI'],
  [{ properties: { t: { valid: [9, 1] } } }, 'lowest value comes first'],
  [{ properties: { T: {}, t: {} } }, 'both the property'],
  [{ properties: { t: { scael: 2 } } }, 'scael'],
])('the settings %j are refused', (source, message) => {
  expect(z.strictObject(readingShape).safeParse(source).error.issues[0].message).toContain(message);
});
