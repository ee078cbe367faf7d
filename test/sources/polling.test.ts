import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findProbes } from '../../src/bringup/probes.js';
import { starterConfig } from '../../src/bringup/starter.js';
import { sourceOptions } from '../../src/config/schema.js';
import { loadSetup } from '../../src/daemon/setup.js';
import { makeCertificates } from '../support/certificates.js';
import { folderWith, startDaemon, writeFiles } from '../support/daemon.js';
import { hasProgram } from '../support/programs.js';
import { startPty } from '../support/pty.js';
import { serve } from '../support/server.js';
import { startUpstream } from '../support/upstream.js';
import { MESSAGE_LIMIT, watch } from './harness.js';

const BYTES = '44 00 4b 46 7f ff 0c 10 a7';
const w1 = (thousandths, verdict = 'YES') => `${BYTES} : crc=a7 ${verdict}\n${BYTES} t=${thousandths}\n`;
const BUS = { '28-aa/w1_slave': w1(4250), '28-bb/w1_slave': w1(-18_500), 'w1_bus_master1/name': 'master' };

const latest = (served, device, property) => served.daemon.gateway.engine.latest(device, property);
const told = (served) =>
  served.daemon.gateway.store
    .eventsAfter(undefined, Infinity)
    .map(({ kind, message }) => `${kind}: ${message}`);

describe('a `file` source', () => {
  test('reads each probe, and tells once of one that goes, even during a stop', async () => {
    const bus = folderWith(BUS);
    const served = await serve({
      sources: { probes: { file: `${bus}/{device}/w1_slave`, poll: '20ms' } },
      devices: { fridge: { aliases: '28-aa' } },
    });
    await expect.poll(() => latest(served, '28-bb', 'temperature')?.value).toBe(-18.5);
    expect(latest(served, 'fridge', 'temperature')).toMatchObject({ value: 4.25, unit: 'Cel' });

    await served.daemon.stop();
    renameSync(`${bus}/28-aa`, `${bus}/.away`);
    await served.restart();
    const lost = expect.stringMatching(
      /^fault: fridge, on source "probes", cannot be read: .*28-aa.* is not there/,
    );
    await expect.poll(() => told(served)).toEqual([lost]);
    await served.restart();
    renameSync(`${bus}/.away`, `${bus}/28-aa`);
    await expect
      .poll(() => told(served))
      .toEqual([lost, 'cleared: fridge, on source "probes", answers again']);
  });

  test('the fault of a probe ends when its source is removed', async () => {
    const bus = folderWith(BUS);
    const served = await serve({ sources: { probes: { file: `${bus}/{device}/w1_slave`, poll: '20ms' } } });
    await expect.poll(() => latest(served, '28-aa', 'temperature')).toBeDefined();
    rmSync(`${bus}/28-aa`, { recursive: true });
    const lost = expect.stringMatching(/^fault: 28-aa.*check the probe's wires/);
    await expect.poll(() => told(served)).toEqual([lost]);
    const empty = await loadSetup(join(folderWith({ 'retegate.yaml': '{}' }), 'retegate.yaml'));
    served.daemon.gateway.reload(empty);
    expect(told(served)).toEqual([lost, 'cleared: 28-aa, on source "probes", is no longer polled']);
  });

  test('a failed CRC and an empty file make the alert blind, and `status` gives the age of the old value', async () => {
    const bus = folderWith(BUS);
    const daemon = await startDaemon({
      grace: '1s',
      sources: { probes: { file: `${bus}/{device}/w1_slave`, format: 'w1', poll: '50ms' } },
      alerts: { warm: { when: 'temperature > 8' } },
    });
    await expect.poll(async () => (await daemon.status()).devices.length).toBe(2);
    writeFiles(bus, { '28-aa/w1_slave': w1(99_000, 'NO'), '28-bb/w1_slave': '' });
    const blind = () =>
      Object.fromEntries(
        daemon.events().flatMap((event) => (event.reason === 'blind' ? [[event.device, event.message]] : [])),
      );
    await expect.poll(blind).toEqual({
      '28-aa': expect.stringContaining('failed its CRC'),
      '28-bb': expect.stringContaining('w1_slave is empty'),
    });
    expect(daemon.events().map(({ kind }) => kind)).not.toContain('raised');
    expect((await daemon.run('status')).stdout).toMatch(
      /temperature=4\.25 \S+ \(\d+ ?s ago, failing since\)/,
    );
  });

  test("reads any other file by its format, such as the CPU's temperature", async () => {
    const file = join(folderWith({ temp: '48312\n' }), 'temp');
    const properties = { temperature: { scale: 0.001, unit: 'Cel' } };
    const served = await serve({ sources: { cpu: { file, columns: ['temperature'], properties } } });
    await expect
      .poll(() => latest(served, 'cpu', 'temperature'))
      .toMatchObject({ value: 48.312, unit: 'Cel' });
  });

  test.each([
    ['none', /is not there/],
    ['pipe', /is not a plain file/],
    ['large', /is too large \(limits.message/],
    ['{device}/none', /no file fits/],
  ])('is down if its file is "%s"', async (name, cause) => {
    const folder = folderWith({ large: '1'.repeat(MESSAGE_LIMIT + 1) });
    execFileSync('mkfifo', [join(folder, 'pipe')]);
    const source = watch({ file: join(folder, name) });
    await expect.poll(() => source.state).toMatch(cause);
    expect(source.messages).toEqual([]);
  });

  test('`init` finds the probes, and writes a configuration that names them', async () => {
    const probes = await findProbes(`${folderWith({ ...BUS, '28-cc/w1_slave': '' })}/{device}/w1_slave`);
    expect(probes.map(({ says }) => says)).toEqual(['4.25 °C', '-18.5 °C', 'it gave no reading']);
    const folder = folderWith({ 'retegate.yaml': starterConfig([], false, probes) });
    const { config } = await loadSetup(join(folder, 'retegate.yaml'));
    expect(config.sources).toEqual({
      probes: expect.objectContaining({ file: '/sys/bus/w1/devices/{device}/w1_slave' }),
    });
    expect(config.devices.probe2.aliases).toEqual(['28-bb']);
  });
});

describe('an `http` source with a URL', () => {
  test('sends its headers, reads the answer, takes no POST, and tells of an outage', async () => {
    const api = await startUpstream(() => [200, {}, '{"outside":{"temperature":3.5}}']);
    const sources = { in: { http: `${api.url}/now?at=home`, headers: { 'X-Api-Key': 'k' }, poll: '20ms' } };
    const served = await serve({ sources });
    await expect.poll(() => latest(served, 'in', 'outside_temperature')?.value).toBe(3.5);
    expect(api.requests[0]).toMatchObject({
      method: 'GET',
      url: '/now?at=home',
      headers: { 'x-api-key': 'k' },
    });
    expect((await served.post('{"outside":{"temperature":40}}')).text).toContain('no source with');

    const { answer } = api;
    api.answer = () => [503, {}, '{"outside":{"temperature":0}}'];
    await expect
      .poll(() => told(served))
      .toEqual([`fault: source "in" is down: ${api.url}/now answered HTTP 503`]);
    expect(latest(served, 'in', 'outside_temperature').value).toBe(3.5);
    api.answer = answer;
    await expect.poll(() => told(served)[1]).toMatch(/^cleared: source "in" is up again/);
  });

  test.each(['{}', '<html><body>Please log in</body></html>'])(
    'the answer %s makes the alert blind',
    async (text) => {
      const api = await startUpstream(() => [200, {}, api.requests.length === 1 ? '{"t":1}' : text]);
      const served = await serve({
        grace: '1s',
        sources: { api: { http: api.url, poll: '50ms' } },
        alerts: { warm: { when: 't > 8' } },
      });
      await expect
        .poll(() => told(served).sort())
        .toEqual([
          expect.stringContaining('alert "warm" cannot watch api'),
          expect.stringContaining('has given no reading'),
        ]);
    },
  );

  test('one failed poll is no outage', async () => {
    const api = await startUpstream(() => (api.requests.length === 2 ? 500 : [200, {}, '1']));
    const source = watch({ http: api.url, poll: '10ms' });
    await expect.poll(() => source.messages.length).toBeGreaterThan(2);
    expect([source.states, source.rejected.length]).toEqual([['up'], 1]);
  });

  test.each([
    ['never answers', () => {}, /no whole answer within/],
    ['stalls in its answer', (response) => response.write('{"t":'), /no whole answer within/],
    [
      'breaks its answer off',
      (response) => response.write('t=1', () => response.destroy()),
      /closed the connection/,
    ],
    ['sends too much', (response) => response.write('1'.repeat(MESSAGE_LIMIT + 1)), /too large/],
    ['redirects', (response) => response.writeHead(302, { location: '/other' }).end(), /give the final URL/],
    ['refuses the key', (response) => response.writeHead(401).end('t=1'), /check the credentials/],
  ])('is down if the server %s', async (_, answer, cause) => {
    const server = createServer((_, response) => answer(response));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    const source = watch({
      http: `http://127.0.0.1:${server.address().port}`,
      poll: '50ms',
      timeout: '300ms',
    });
    await expect.poll(() => source.state).toMatch(cause);
    expect(source.messages).toEqual([]);
  });

  test.skipIf(!hasProgram('openssl'))('trusts a private authority only when given `ca`', async () => {
    const folder = makeCertificates();
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const [cert, key] = ['server.pem', 'server.key'].map((name) => readFileSync(join(folder, name)));
    const server = createTlsServer({ cert, key }, (_, response) => response.end('t=1'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const http = `https://127.0.0.1:${server.address().port}`;
    const [wary, trusting] = [watch({ http }), watch({ http, ca: join(folder, 'ca.pem') })];
    await expect.poll(() => wary.state).toContain('`ca`');
    await expect.poll(trusting.payloads).toEqual(['t=1']);
  });
});

describe.skipIf(!hasProgram('socat'))('a serial source with `send`', () => {
  test('asks at each poll, and tells of a probe that stops answering', async () => {
    const pty = await startPty();
    let reply = '7.01\r*OK\r';
    pty.onData(() => reply && pty.write(reply));
    const served = await serve({
      sources: { tank: { serial: pty.path, send: 'R\r', poll: '200ms', columns: ['ph'] } },
    });
    await expect.poll(() => latest(served, 'tank', 'ph')?.value).toBe(7.01);
    reply = '';
    await expect
      .poll(() => told(served).at(-1))
      .toMatch(/^fault: source "tank" is down: the probe .* does not answer/);
    expect(pty.received()).toMatch(/^(R\r){4,}$/);
    reply = '6.5\r';
    await expect.poll(() => told(served).at(-1)).toMatch(/^cleared/);
    await expect.poll(() => latest(served, 'tank', 'ph').value).toBe(6.5);
  });

  test('reads the very first answer, and asks again once the port is back', async () => {
    const pty = await startPty();
    let answers = 0;
    pty.onData(() => pty.write(`${++answers}\r`));
    const served = await serve({ sources: { tank: { serial: pty.path, send: 'R\r', poll: '1h' } } });
    await expect.poll(() => latest(served, 'tank', 'value')?.value).toBe(1);
    await pty.unplug();
    await pty.plug();
    await expect.poll(() => latest(served, 'tank', 'value').value).toBe(2);
  });
});

test.each([
  [{ serial: '/dev/x', poll: '5s' }, 'give the question'],
  [{ serial: '/dev/x', send: 'R\\r' }, 'double quotes'],
  [{ http: true, poll: '5s' }, 'takes POSTs'],
  [{ http: 'example.org/now' }, 'begins http://'],
  [{ file: '/sys/{probe}/w1_slave' }, '{device} once'],
  [{ file: '/sys/{device}/w1_slave', device: 'fridge' }, 'one device of all the files'],
])('%j is refused', (options, message) => {
  expect(sourceOptions.safeParse(options).error.issues[0].message).toContain(message);
});
