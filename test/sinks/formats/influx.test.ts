import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sinkOptions } from '../../../src/sinks/checks.js';
import { influxLine } from '../../../src/sinks/formats/influx.js';
import { startDelivery } from '../../support/delivery.js';
import { hasProgram } from '../../support/programs.js';
import { serve } from '../../support/server.js';
import { startInfluxDb } from './influxdb.js';

const EVENTS = 'SELECT * FROM "retegate.events"';

describe.skipIf(!hasProgram('influxd'))('`format: influx`, through InfluxDB', () => {
  let influx;
  beforeAll(async () => void (influx = await startInfluxDb()), 30_000);
  afterAll(() => influx.stop());

  async function sinkToDatabase() {
    const db = await influx.newDatabase();
    const rig = startDelivery({ db: { http: db.write, format: 'influx', readings: true } }, { real: true });
    return { db, rig };
  }

  test("stores a gateway's readings and alerts, as the guide's queries read them", async () => {
    const db = await influx.newDatabase();
    const gateway = await serve({
      gateway: 'pharmacy',
      sources: { in: { http: true, properties: { temperature: { unit: 'Cel' } } } },
      alerts: { warm: { when: 'temperature > 8', message: '{device} is at {temperature}' } },
      sinks: { db: { http: db.write, format: 'influx', readings: true } },
    });
    await gateway.post('{"temperature":9.5}', 'in/fridge1');
    const where = { device: 'fridge1', gateway: 'pharmacy' };
    await expect
      .poll(() => db.query(EVENTS))
      .toMatchObject([
        { ...where, rule: 'warm', kind: 'raised', message: 'fridge1 is at 9.5', 'temperature.value': 9.5 },
      ]);
    expect(await db.query('SELECT * FROM temperature')).toMatchObject([
      { ...where, unit: 'Cel', value: 9.5 },
    ]);
    expect(await db.query('SELECT mean("value") FROM "temperature" GROUP BY "device"')).toMatchObject([
      { mean: 9.5 },
    ]);
  });

  test('takes a property or a value whose type changes', async () => {
    const { db, rig } = await sinkToDatabase();
    const values = [4, 4.5, 'open', true, -1e21, 5e-324, '7', ''];
    await rig.forward(...values.map((value, at) => ({ device: 'd', property: 'time', value, time: at - 2 })));
    await rig.emit(...values.map((time) => ({ rule: 'r', kind: 'match', values: { time } })));
    await rig.answered();
    expect(rig.status('db')).toMatchObject({ delivered: 16, refused: 0 });
    const stored = [4, 4.5, 'open', 1, -1e21, 5e-324, '7', ''];
    expect((await db.query('SELECT * FROM "time"')).map((row) => row.value ?? row.text)).toEqual(stored);
    expect((await db.query(EVENTS)).map((row) => row['time.value'] ?? row['time.text'])).toEqual(stored);
  });

  test('keeps every event of one tick, and a repeat only once', async () => {
    const { db, rig } = await sinkToDatabase();
    const events = await rig.emit(...Array.from({ length: 300 }, () => ({ rule: 'r', kind: 'match' })));
    await rig.answered();
    const again = await fetch(db.write, { method: 'POST', body: events.map(influxLine).join('') });
    expect(again.status).toBe(204);
    expect((await db.query(EVENTS)).map(({ id }) => id)).toEqual(events.map(({ id }) => id));
  });

  test('any text comes back as text, in its own point', async () => {
    const { db, rig } = await sinkToDatabase();
    const unit = fc.constantFrom(...' ,="\'\\\n\r\t#%5Cé€😀', 'x value=1 0\nforged');
    const texts = fc.sample(fc.string({ unit, minLength: 1, maxLength: 6 }), { seed: 1, numRuns: 200 });
    await rig.emit(
      ...texts.map((text) => ({
        rule: text,
        kind: 'match',
        device: text,
        message: text,
        values: { [text]: text },
      })),
    );
    await rig.answered();
    expect(rig.status('db')).toMatchObject({ delivered: texts.length, refused: 0 });
    expect(await db.query('SHOW MEASUREMENTS')).toEqual([{ name: 'retegate.events' }]);

    const decoded = (name) => name.replace(/%[\dA-F]{2}/g, decodeURIComponent);
    const rows = (await db.query(EVENTS)).map((row) => {
      const key = Object.keys(row).find((column) => column.endsWith('.text'));
      return [decoded(row.rule), decoded(row.device), decoded(key), row.message, row[key]];
    });
    const oneLine = (text) => text.replaceAll('\n', '\\n').replaceAll('\r', '\\r');
    expect(rows).toEqual(texts.map((text) => [text, text, `${text}.text`, oneLine(text), oneLine(text)]));
  });
});

test('a URL that asks for another precision than nanoseconds is refused', () => {
  const problems = (query) =>
    sinkOptions.safeParse({ http: `http://db/write?${query}`, format: 'influx' }).error?.issues;
  expect(problems('db=x&precision=ms')).toMatchObject([{ message: expect.stringContaining('nanoseconds') }]);
  expect(problems('precision=ns&db=x')).toBeUndefined();
});
