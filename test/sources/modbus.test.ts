import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import Modbus from 'modbus-serial';
import { describe, expect, onTestFinished, test } from 'vitest';
import { planReads } from '../../src/sources/modbus/register-map.js';
import { startDaemon } from '../support/daemon.js';
import { freePort } from '../support/ports.js';
import { hasProgram } from '../support/programs.js';
import { startPty } from '../support/pty.js';
import { sourceSchema, watch } from './harness.js';

const HOLDING = [0x4366, 0x199a, 0xffff, 0xfffe, 0x0002, 0x0001, 0, 0, 0x0001, 0x0000];
const meter = {
  getHoldingRegister(address) {
    if (address >= HOLDING.length) throw { modbusErrorCode: 2 };
    return HOLDING[address];
  },
  getInputRegister: () => 3,
  getCoil: (address) => address === 9,
  getDiscreteInput: () => true,
};
const registers = {
  voltage: { address: 0, type: 'float32', unit: 'V' },
  balance: { address: 2, type: 'int32' },
  swapped: { address: 4, type: 'uint32', word_order: 'low-first' },
  energy: { address: 6, type: 'uint64' },
  level: { address: 0, table: 'input', scale: 0.1 },
  pump: { address: 8, table: 'coil' },
  valve: { address: 9, table: 'coil' },
  door: { address: 0, table: 'discrete' },
};
const values = {
  voltage: 230.1,
  balance: -2,
  swapped: 65_538,
  energy: 65_536,
  level: 0.3,
  pump: false,
  valve: true,
  door: true,
};
const valuesOf = (samples = []) => Object.fromEntries(samples.map(({ name, value }) => [name, value]));

describe('a Modbus TCP source', () => {
  async function serve(port) {
    const server = new Modbus.ServerTCP(meter, { host: '127.0.0.1', port, unitID: 1 });
    await once(server, 'initialized');
    return () => new Promise((resolve) => server.close(resolve));
  }

  test('reads every table and type, and goes on after the server restarts', async () => {
    const port = await freePort();
    const stop = await serve(port);
    const source = watch({
      modbus: `tcp://127.0.0.1:${port}`,
      poll: '50ms',
      timeout: '20s',
      units: { meter: { registers } },
    });
    await expect.poll(() => valuesOf(source.samples[0])).toEqual(values);
    expect(source.samples[0]).toContainEqual({ device: 'meter', name: 'voltage', value: 230.1, unit: 'V' });
    await stop();
    await expect.poll(() => source.state).toMatch(/nothing listens/);
    source.samples.length = 0;
    onTestFinished(await serve(port));
    await expect.poll(() => valuesOf(source.samples[0])).toEqual(values);
  });

  test('connects afresh, with no outage, when a connection falls silent or is hung up on', async () => {
    const port = await freePort();
    onTestFinished(await serve(port));
    let connections = 0;
    const relay = createServer((socket) => {
      socket.on('error', () => {});
      if (++connections === 1) return void socket.resume();
      const server = socket.pipe(connect(port, '127.0.0.1')).on('error', () => {});
      server.once('data', (reply) => socket.end(reply));
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void relay.close());
    const units = { meter: { registers: { level: registers.level } } };
    const source = watch({
      modbus: `tcp://127.0.0.1:${relay.address().port}`,
      poll: '200ms',
      timeout: '500ms',
      units,
    });
    await expect.poll(() => source.samples.length).toBeGreaterThan(1);
    expect(source.states).toEqual(['up']);
  });

  test('reads every register of a server that hangs up after each reply', async () => {
    const port = await freePort();
    onTestFinished(await serve(port));
    const relay = createServer((socket) => {
      const server = socket
        .on('error', () => {})
        .pipe(connect(port, '127.0.0.1'))
        .on('error', () => {});
      server.once('data', (reply) => socket.end(reply));
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void relay.close());
    const source = watch({
      modbus: `tcp://127.0.0.1:${relay.address().port}`,
      poll: '10ms',
      timeout: '20s',
      units: { meter: { registers } },
    });
    await expect.poll(() => source.samples.slice(0, 5).map(valuesOf)).toEqual(Array(5).fill(values));
    expect([source.states, source.rejected]).toEqual([['up'], []]);
  });

  test.each([
    ['hangs up', (socket) => socket.once('data', () => socket.end()), /did not answer: the server hung up/],
    ['says nothing', (socket) => socket.resume(), /did not answer; check its id/],
  ])('tells of a server that only %s', async (_, answer, cause) => {
    const server = createServer((socket) => answer(socket.on('error', () => {})));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const units = { meter: { registers: { level: registers.level } } };
    const source = watch({
      modbus: `tcp://127.0.0.1:${server.address().port}`,
      poll: '10ms',
      timeout: '200ms',
      units,
    });
    await expect.poll(() => source.told).toEqual([expect.stringMatching(cause)]);
  });

  test('a register that fails is shown as failing, with its own age, and is told of', async () => {
    const port = await freePort();
    let broken = false;
    const getInputRegister = () => {
      if (broken) throw { modbusErrorCode: 4 };
      return 3;
    };
    const server = new Modbus.ServerTCP(
      { ...meter, getInputRegister },
      { host: '127.0.0.1', port, unitID: 1 },
    );
    onTestFinished(() => new Promise((resolve) => server.close(resolve)));
    await once(server, 'initialized');
    const daemon = await startDaemon({
      grace: '1s',
      sources: { bus: { modbus: `tcp://127.0.0.1:${port}`, poll: '50ms', units: { meter: { registers } } } },
      alerts: { low: { when: 'level < 0.1' } },
    });
    await expect.poll(async () => (await daemon.status()).devices[0]?.properties.level?.value).toBe(0.3);
    broken = true;
    await expect
      .poll(() => daemon.events())
      .toMatchObject([
        {
          kind: 'fault',
          source: 'bus',
          device: 'meter',
          message: expect.stringContaining('asked for level'),
        },
        { kind: 'fault', reason: 'blind', device: 'meter' },
      ]);
    const { stdout } = await daemon.run('status');
    expect(stdout).toMatch(/level=0\.3 \([1-9]\d* ?s ago, failing since\)/);
    expect(stdout).toMatch(/voltage=230\.1 V,/);
  });

  test('survives a server that is not Modbus', async () => {
    const server = createServer((socket) =>
      socket.on('error', () => {}).on('data', () => socket.write(Buffer.alloc(40))),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const source = watch({
      modbus: `tcp://127.0.0.1:${server.address().port}`,
      timeout: '50ms',
      units: { meter: { registers } },
    });
    await expect.poll(() => source.rejected.length + source.states.length).toBeGreaterThan(1);
    expect(source.samples).toEqual([]);
  });
});

describe.skipIf(!hasProgram('socat'))('a Modbus RTU source', () => {
  test('reads a real server, past a unit that is dead and a register that is wrong', async () => {
    const [near, far] = [await startPty(), await startPty()];
    near.onData(far.write);
    far.onData(near.write);
    const server = new Modbus.ServerSerial(meter, { path: far.path, baudRate: 9600, unitID: 1, interval: 5 });
    onTestFinished(() => new Promise((resolve) => server.close(resolve)));
    await once(server, 'initialized');
    const units = {
      dead: { id: 9, registers },
      meter: { registers: { ...registers, wrong: { address: 500 } } },
    };
    const source = watch({ modbus: near.path, poll: '50ms', timeout: '500ms', units });
    await expect.poll(() => valuesOf(source.samples.at(-1))).toEqual(values);
    expect(source.rejected[0]).toMatchObject({ device: 'dead', reason: 'Modbus time-out' });
    expect(source.rejected[1].device).toBe('meter');
    expect(source.rejected.find((fault) => fault.reason === 'Modbus exception').detail).toMatch(
      /wrong \(holding 500\).*counts from 0/,
    );
    expect(source.status().details['meter: Modbus exception']).toBeGreaterThan(0);
  });

  const climate = {
    id: 1,
    registers: {
      temperature: { table: 'input', address: 1, type: 'int16', scale: 0.1 },
      humidity: { table: 'input', address: 2, scale: 0.1 },
    },
  };
  const flow = { id: 2, registers: { flow: { address: 16, type: 'float32', word_order: 'low-first' } } };
  const [ASK_CLIMATE, CLIMATE] = ['010400010002200b', '010404ff4a0267aacc'];
  const weather = { temperature: -18.2, humidity: 61.5 };

  test.each([
    ['signed and scaled values', climate, ASK_CLIMATE, CLIMATE, weather],
    ['a float with its low word first', flow, '020300100002c5fd', '02030400004148f955', { flow: 12.5 }],
    ['noise before the reply', climate, ASK_CLIMATE, `00ff${CLIMATE}`, weather],
    ["the adapter's echo before the reply", climate, ASK_CLIMATE, ASK_CLIMATE + CLIMATE, weather],
    ['an exception', climate, ASK_CLIMATE, '018402c2c1', 'Modbus exception'],
    ['a damaged reply', climate, ASK_CLIMATE, '010404ff4b0267aacc', 'Modbus CRC error'],
  ])('understands %s, a byte at a time', async (_, unit, request, reply, expected) => {
    const pty = await startPty();
    const source = watch({ modbus: pty.path, timeout: '20s', units: { unit } });
    await expect.poll(() => Buffer.from(pty.received(), 'latin1').toString('hex')).toBe(request);
    for (const byte of Buffer.from(reply, 'hex')) {
      pty.write(Buffer.from([byte]));
      await new Promise((resolve) => setTimeout(resolve, 2));
    }
    await expect.poll(() => source.rejected[0]?.reason ?? valuesOf(source.samples[0])).toEqual(expected);
  });
});

test('neighbouring registers share a request, which never spans a gap or grows too long', () => {
  const run = Object.fromEntries(
    Array.from({ length: 20 }, (_, i) => [`r${i}`, { address: 2 * i, type: 'float32' }]),
  );
  const { units } = sourceSchema.parse({
    modbus: '/dev/x',
    units: { u: { registers: { far: { address: 41 }, ...run } } },
  });
  expect(planReads(units.u.registers).map(({ address, count }) => [address, count])).toEqual([
    [0, 32],
    [32, 8],
    [41, 1],
  ]);
});
