import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { intakeOf, NOON, planOf } from '../support/intake.js';
import { telegram, veDirectBlock } from './blocks.js';

const MONITOR = veDirectBlock({
  PID: '0x203',
  V: 12_640,
  SOC: 839,
  TTG: -1,
  T: '---',
  Alarm: 'OFF',
  OR: '0x00000010',
});
const METER = telegram(
  '0-0:1.0.0(260310125900W)',
  '0-0:96.1.1(4B3845)',
  '1-0:1.8.2(003210.456*kWh)',
  '0-0:96.14.0(0002)',
  '1-0:99.97.0(1)(0-0:96.7.19)(190326095015W)(0000002014*s)',
  '1-0:52.7.0(229.4*V)',
  '1-0:1.4.0(01.500*kW)',
  '0-1:24.1.0(003)',
  '0-1:24.2.1(260310120000W)(00981.443*m3)',
  '0-2:24.2.1(700101010000W)(00000000)',
);

describe.each([
  ['vedirect', MONITOR, ['v=12640 mV', 'soc=83.9 %', 'ttg=14400 min', 'alarm=false', 'or=16']],
  [
    'dsmr',
    Buffer.from(METER),
    [
      'gas_1=981.443 m3 @11:00:00',
      'energy_import_2=3210.456 kW.h @11:59:00',
      'tariff=2 @11:59:00',
      'voltage_l2=229.4 V @11:59:00',
      'obis_1_0_1_4_0=1.5 kW @11:59:00',
    ],
  ],
])('%s', (format, block, readings) => {
  const open = () => intakeOf({ source: { format } });

  test('gives the same readings from a message, and from a port byte by byte', async () => {
    expect((await open()).send(block)).toEqual(readings);
    const port = await open();
    expect([...block].flatMap((byte) => port.serial([byte]))).toEqual(readings);
    expect(port.counts()).toMatchObject({ received: 1, accepted: 1 });
  });

  test('drops the block that was under way when the port opened, and reads the next', async () => {
    const port = await open();
    port.intake.opened('in', NOON);
    expect(port.serial(Buffer.concat([block.subarray(20), block]))).toEqual(readings);
    expect(port.counts()).toMatchObject({ rejected: 0, dropped: 1 });
  });

  test('never gives another value for a block with one damaged byte', async () => {
    await fc.assert(
      fc.asyncProperty(fc.nat(block.length - 1), fc.integer({ min: 1, max: 255 }), async (at, bits) => {
        const port = await open();
        const damaged = Buffer.from(block).fill(block[at] ^ bits, at, at + 1);
        expect(port.serial(damaged).filter((reading) => !readings.includes(reading))).toEqual([]);
        port.serial(Buffer.concat([block, block]));
        expect(port.counts().accepted).toBeGreaterThan(0);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test('names the baud rate for noise, and the limit for text that never ends a block', async () => {
    const port = await open();
    port.serial(Buffer.alloc(300, 0xf8));
    port.serial('temp:4\r\n'.repeat(10_000));
    expect(port.reasons()).toEqual({ 'not text': 1, 'limits.line': 1 });
  });

  test('is named by `auto`, and read once a reload sets it', async () => {
    const port = await intakeOf();
    port.serial(Buffer.concat([block, Buffer.from('\r\n')]));
    expect(new Set(port.rejections)).toEqual(new Set([expect.stringContaining(`format: ${format}`)]));
    port.intake.reconfigure(await planOf({ source: { format } }));
    expect(port.serial(block)).toEqual(readings);
  });
});

test('a VE.Direct checksum may be any byte, even a line end or a colon', async () => {
  const port = await intakeOf({ source: { format: 'vedirect' } });
  const letters = Array.from({ length: 256 }, (_, sum) => 'A'.repeat(sum % 32) + 'H'.repeat(sum >> 5));
  const blocks = letters.flatMap((FW) => [1, 2, 3, 4].map((V) => veDirectBlock({ FW, V })));
  expect(new Set(blocks.map((block) => block.at(-1))).size).toBe(256);
  expect(port.serial(Buffer.concat(blocks))).toHaveLength(blocks.length);
});

test('a HEX message within or between VE.Direct blocks is skipped', async () => {
  const port = await intakeOf({ source: { format: 'vedirect' } });
  const [block, hex] = [veDirectBlock({ V: 12_640 }), Buffer.from(':A0102000543\n')];
  expect(port.serial(Buffer.concat([hex, block.subarray(0, 6), hex, block.subarray(6)]))).toEqual([
    'v=12640 mV',
  ]);
});

test('only a telegram older than DSMR 4 may come without a CRC', async () => {
  const meter = await intakeOf({ source: { format: 'dsmr' } });
  const old =
    '/XYZ5 A\r\n\r\n0-1:24.1.0(3)\r\n0-1:24.3.0(260310120000)(00)(60)(1)(0-1:24.2.1)(m3)\r\n(00012.500)\r\n!\r\n';
  expect(meter.serial(old)).toEqual(['gas_1=12.5 m3 @11:00:00']);
  expect(meter.serial(METER.replace(/!\w+/, '!'))).toEqual([]);
  expect(meter.rejections).toEqual([expect.stringContaining('CRC')]);
});

test('a line of the wrong shape is skipped under a right CRC, and rejects a telegram that has none', async () => {
  const meter = await intakeOf({ source: { format: 'dsmr' } });
  const lines = ['1-0:72:32.0(00000)', '1-0:1.7.0(01.000*kW)'];
  expect(meter.serial(telegram(...lines))).toEqual(['power_import=1 kW']);
  expect(meter.serial(`/XYZ5 A\r\n\r\n${lines.join('\r\n')}\r\n!\r\n`)).toEqual([]);
});

test('a telegram is read when a bridge has changed its line ends', async () => {
  const meter = await intakeOf({ source: { format: 'dsmr' } });
  expect(meter.send(METER.replaceAll('\r', '').trim())).toHaveLength(5);
});
