import { describe, expect, test } from 'vitest';
import { intakeOf, NOON, planOf } from '../support/intake.js';

const MINUTE = 60_000;

describe('a value', () => {
  test('is a number, a boolean or text, and an unknown one costs only itself', async () => {
    const source = await intakeOf();
    const message = {
      a: ' 007 ',
      b: 'oN',
      c: 'False',
      d: '0x1F',
      e: null,
      f: 'NaN',
      g: '-inf',
      h: 'Unknown',
      i: '',
      j: '1.5e999',
    };
    expect(source.send(message)).toEqual(['a=7', 'b=true', 'c=false', 'd="0x1F"']);
    expect(source.reasons()).toEqual({ 'unknown value': 6 });
    expect(source.intake.status().devices).toMatchObject([{ device: 'in', rejects: 6 }]);
  });

  test.each([
    ['temperature', -127, undefined, false],
    ['t2', -196.6, undefined, false],
    ['walk_in', -127, { unit: 'Cel', offset: 0.4 }, false],
    ['temp', -127, { scale: 1.8, offset: 32, unit: '[degF]' }, false],
    ['temp', -1270, { scale: 0.1 }, false],
    ['temp', -127, { scale: 0.1 }, true],
    ['temp', -127, { valid: [-150, 0] }, true],
    ['temp', -196.6, { unit: 'Cel' }, true],
    ['temp', -127, { unit: '[degF]' }, true],
    ['probe_rssi', -127, undefined, true],
    ['power', -127, undefined, true],
  ])("is told from a loose probe's code: %s = %d with %j", async (name, value, options, usable) => {
    const source = await intakeOf({ source: { properties: options && { [name]: options } } });
    expect(source.send({ [name]: value })).toHaveLength(usable ? 1 : 0);
  });

  test('is scaled, offset and then checked', async () => {
    const source = await intakeOf({
      source: { properties: { 'Air-Temp': { scale: 0.1, offset: -10, valid: [-5, 8.2], unit: 'Cel' } } },
    });
    expect(['182', '183', '49', 'error'].flatMap((raw) => source.send({ air: { temp: raw } }))).toEqual([
      'air_temp=8.2 Cel',
    ]);
    expect(source.reasons()).toEqual({ 'not valid': 3, 'no value': 3 });
  });

  test("takes its device's settings over its source's, key by key", async () => {
    const source = await intakeOf({
      source: { properties: { t: { scale: 2, unit: 'Cel', expire: '1m' } } },
      devices: { a: { aliases: ['x'], properties: { T: { scale: 3 } } } },
    });
    expect(
      source.send([
        { device: 'x', t: 1 },
        { device: 'b', t: 1 },
      ]),
    ).toEqual(['a.t=3 Cel', 'b.t=2 Cel']);
    expect(source.events[0].readings[0].expire).toBe(MINUTE);
  });

  test('has one name however its accents are composed', async () => {
    expect((await intakeOf()).send({ ' Tempe\u0301rature (2) ': 1 })).toEqual(['température_2=1']);
  });
});

test('a device is named by `device`, else the URL, else the payload, else the source', async () => {
  const fixed = await intakeOf({ source: { device: 'bench' } });
  expect(fixed.send({ device: 'a', t: 1 }, { device: 'b' })).toEqual(['bench.t=1']);
  const open = await intakeOf();
  expect(
    [
      open.send({ device: 'a', t: 1 }, { device: 'B 1' }),
      open.send({ device: 'a', t: 1 }),
      open.send({ t: 1 }),
    ].flat(),
  ).toEqual(['B 1.t=1', 'a.t=1', 't=1']);
});

describe('a carried time', () => {
  test.each([
    ['2026-03-10T11:59:00Z', ' @11:59:00'],
    ['2026-03-10 17:29:00+05:30', ' @11:59:00'],
    ['2026-03-10T12:59:00', ' @11:59:00'],
    [1773143940.123, ' @11:59:00.123'],
    ['1773143940123', ' @11:59:00.123'],
    ['2001-01-01T00:00:00Z', ' @2001-01-01T00:00:00'],
    ['2026-03-10T12:05:00Z', ' @12:05:00'],
    ['2026-03-10T12:05:01Z', ''],
    ['2000-12-31T23:59:59Z', ''],
    ['1970-01-01T00:00:41', ''],
    ['2026-02-30T12:00:00Z', ''],
    [41_000, ''],
    [1e300, ''],
  ])('%j is taken as %j', async (time, taken) => {
    expect((await intakeOf()).send({ time, t: 1 })).toEqual([`t=1${taken}`]);
  });

  test('from the future stands while our own clock is not synchronised', async () => {
    const source = await intakeOf();
    source.synchronised = false;
    expect(source.send({ time: '2026-03-10T18:00:00Z', t: 1 })).toEqual(['t=1 @18:00:00']);
  });

  test.each([
    ['2026-10-25T02:30:00', '2026-10-25T00:31:00Z', '2026-10-25T00:30:00'],
    ['2026-10-25T02:30:00', '2026-10-25T01:31:00Z', '2026-10-25T01:30:00'],
    ['2026-10-25T03:30:00', '2026-10-25T02:31:00Z', '2026-10-25T02:30:00'],
    ['2026-03-29T02:30:00', '2026-03-29T01:31:00Z', '2026-03-29T01:30:00'],
    ['2026-03-29T03:30:00', '2026-03-29T01:31:00Z', '2026-03-29T01:30:00'],
  ])('of %s in Berlin, arriving at %s, is %s in UTC', async (time, arrival, utc) => {
    expect((await intakeOf()).send({ time, t: 1 }, { now: Date.parse(arrival) })).toEqual([`t=1 @${utc}`]);
  });

  describe.each([1, 10, 30, 60])('in the hour that autumn repeats, with a reading every %d min,', (every) => {
    const CHANGE = Date.parse('2026-10-25T01:00:00Z');
    const between = (from, to) =>
      Array.from({ length: (to - from) / every + 1 }, (_, index) => CHANGE + (from + index * every) * MINUTE);
    const record = (t) => ({
      t,
      time: new Date(t + (t < CHANGE ? 120 : 60) * MINUTE).toISOString().slice(0, 19),
    });
    const singly = (times) => times.map((time) => [time]);
    const all = between(-180, 120);
    const lateBy = (minutes) => (times) => [CHANGE + minutes * MINUTE, times];

    test.each([
      ['an upload in one message', [all].map(lateBy(200))],
      ['one that runs newest first', [all.toReversed()].map(lateBy(200))],
      ['one that begins within the hour', [between(-60, 120)].map(lateBy(200))],
      ['an upload in many messages', singly(all).map(lateBy(200))],
      ['many that run newest first', singly(all.toReversed()).map(lateBy(200))],
      ['an upload that comes within the second hour', singly(between(-180, 0)).map(lateBy(40))],
      ['live readings', all.map((time) => [time, [time]])],
      [
        'live readings with a pause',
        [...between(-120, -60), ...between(0, 60)].map((time) => [time, [time]]),
      ],
      [
        'a backlog among live readings',
        all.flatMap((time, index) => {
          const now = CHANGE + (200 + index) * MINUTE;
          return [[now, [time]], ...(time >= CHANGE - 60 * MINUTE ? [[now, [now]]] : [])];
        }),
      ],
    ])('goes by the order of %s', async (_, messages) => {
      const source = await intakeOf();
      const taken = messages.flatMap(([now, times]) => {
        source.send(times.map(record), { now });
        return source.events.splice(0).flatMap(({ readings }) => readings);
      });
      expect(taken).toHaveLength(messages.flatMap(([, times]) => times).length);
      expect(taken.map(({ time }) => time)).toEqual(taken.map(({ value }) => value));
    });
  });

  test("with no zone is in its source's zone", async () => {
    const source = await intakeOf({ source: { timezone: 'America/St_Johns' } });
    expect(source.send({ time: '2026-03-10T09:29:00', t: 1 })).toEqual(['t=1 @11:59:00']);
  });

  test('makes one event for each time, oldest first, stale if past `max_age`', async () => {
    const source = await intakeOf({ source: { max_age: '1m' } });
    source.send([0, 2, 1, 2].map((age, index) => ({ ts: NOON - age * MINUTE, [`p${index}`]: 1 })));
    expect(
      source.events.map(({ time, stale, readings }) => [(NOON - time) / MINUTE, stale, readings.length]),
    ).toEqual([
      [2, true, 2],
      [1, false, 1],
      [0, false, 1],
    ]);
    expect(source.counts()).toMatchObject({ accepted: 1, readings: 4, stale: 2 });
  });

  test('makes a repeat only of the same time and value', async () => {
    const source = await intakeOf();
    source.send({ ts: NOON, a: 1, b: 1 });
    expect(source.send({ ts: NOON, a: 1, b: 2 })).toEqual(['b=2 @12:00:00']);
    expect([source.send({ a: 1 }), source.send({ a: 1 })].flat()).toEqual(['a=1', 'a=1']);
  });
});

describe('a retained message', () => {
  const site = { topics: ['site/{device}/{property}'], properties: { t: { offset: 1 } } };
  const retained = { topic: 'site/fridge/t', retained: true };

  test('is a last known value and no reading, however often the gateway starts', async () => {
    for (let start = 0; start < 3; start++) {
      const broker = await intakeOf({ source: site });
      broker.send('4.0', retained);
      expect(broker.events).toEqual([]);
      expect(broker.intake.status().devices[0].lastKnown).toMatchObject([{ property: 't', value: 5 }]);
      broker.send('6', { topic: retained.topic });
      expect(broker.intake.status().devices[0].lastKnown).toEqual([]);
    }
  });

  test('reaches the rules with `retained: use`', async () => {
    const broker = await intakeOf({ source: { ...site, retained: 'use' } });
    expect(broker.send('4.0', retained)).toEqual(['fridge.t=5']);
  });
});

describe('a computed property', () => {
  const computing = (properties, devices) => intakeOf({ source: { properties }, devices });

  test('comes with each message that has an input, once none is unknown', async () => {
    const source = await computing({ power: { compute: 'volts * amps', unit: 'W' } });
    expect(
      [{ volts: 12 }, { amps: 2 }, { other: 1 }, { volts: 10, amps: 'nan' }].map((message) =>
        source.send(message),
      ),
    ).toEqual([['volts=12'], ['amps=2', 'power=24 W'], ['other=1'], ['volts=10', 'power=20 W']]);
    source.latest.get('amps in').expired = true;
    expect(source.send({ volts: 9 })).toEqual(['volts=9']);
  });

  test("builds on calibrated and computed values in any order, at its message's time", async () => {
    const source = await computing({ c: { compute: 'b > 4' }, b: { compute: 'a + 1' }, a: { scale: 2 } });
    expect(source.send({ a: 2, ts: NOON - MINUTE })).toEqual([
      'a=4 @11:59:00',
      'b=5 @11:59:00',
      'c=true @11:59:00',
    ]);
  });

  test('gives nothing where its expression has no value', async () => {
    const source = await computing({ ratio: { compute: '1 / a' } });
    expect([source.send({ a: 0 }), source.send({ a: 'broken' })].flat()).toEqual(['a=0', 'a="broken"']);
  });

  test("may use tags, and another device's readings", async () => {
    const room = {
      tags: { gain: 2, outside: 'roof' },
      properties: { rise: { compute: '(t - outside.t) * gain' } },
    };
    const source = await computing({}, { room });
    source.send({ device: 'room', t: 20 });
    expect(source.send({ device: 'roof', t: 5 })).toEqual(['roof.t=5', 'room.rise=30']);
  });

  test.each([[{ a: { compute: 'b' }, b: { compute: 'a + 1' } }, /a from b from a/]])(
    '%j is refused when it is loaded',
    async (properties, reason) => {
      await expect(planOf({ source: { properties } })).rejects.toThrow(reason);
    },
  );

  test('is not computed again for stored readings, nor are they calibrated again', async () => {
    const source = await computing({ a: { scale: 2 }, b: { compute: 'a + 1' } });
    source.intake.message(
      'in',
      {
        samples: [
          { name: 'a', value: 4 },
          { name: 'b', value: 7 },
        ],
        stored: true,
      },
      NOON,
    );
    expect(source.events[0].readings.map(({ value }) => value)).toEqual([4, 7]);
  });
});
