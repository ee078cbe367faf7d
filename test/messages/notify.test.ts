import { describe, expect, test } from 'vitest';
import { callDaemon } from '../../src/host/control-socket.js';
import { clientOf, natsFor } from '../fleet/harness.js';
import { folderWith, retegate } from '../support/daemon.js';
import { startMosquitto } from '../support/mosquitto.js';
import { freePort } from '../support/ports.js';
import { hasProgram } from '../support/programs.js';
import { startPty } from '../support/pty.js';
import { serve } from '../support/server.js';
import { startUpstream } from '../support/upstream.js';
import { hasNtfy, PATIENCE, startMailServer, startNtfy } from './receivers.js';

const alerts = { dark: { when: 'light < 10' } };

async function running(sinks) {
  const served = await serve({ alerts, sinks });
  const { state } = served.daemon.gateway.setup.config;
  return Object.assign(served, { notify: (sink, more) => callDaemon(state, 'notify', { sink, ...more }) });
}

describe('with no gateway running', () => {
  const notify = (sinks, ...args) =>
    retegate(['notify', ...args], { cwd: folderWith({ 'retegate.yaml': { sinks } }) });

  test.skipIf(!hasNtfy)('a phone gets the message, and the answer is printed', async () => {
    const ntfy = await startNtfy();
    const { status, stdout } = await notify({ phone: { ntfy: `${ntfy.url}/cold` } }, 'phone');
    const [{ id, title }] = await ntfy.sent('cold');
    expect([status, title]).toEqual([0, 'Test message']);
    expect(stdout).toBe(`sink "phone" took the test message: HTTP 200, published as ${id}\n`);
  });

  test.skipIf(!hasProgram('openssl'))('one wrong recipient is a failure', async () => {
    const server = await startMailServer();
    server.refused = ['bne@example.org'];
    const { status, stdout } = await notify(
      { mail: { ...server.sink, to: ['ana@example.org', 'bne@example.org'] } },
      'mail',
    );
    expect([status, stdout]).toEqual([1, expect.stringContaining('not bne@example.org (550 no such user)')]);
  });
});

test('a failure is reported without its secrets, and is not tried again, logged or counted', async () => {
  const upstream = await startUpstream(({ url }) => [400, {}, `no chat at ${url}`]);
  const served = await running({
    chat: { http: `${upstream.url}/?token=abcd1234`, body: '{text}' },
    gone: { http: `http://127.0.0.1:${await freePort()}` },
  });
  expect(await served.notify('chat')).toEqual({ taken: false, answer: 'HTTP 400 no chat at /?token=***' });
  expect(await served.notify('gone')).toEqual({
    taken: false,
    answer: expect.stringContaining('ECONNREFUSED'),
  });
  await expect(served.notify('caht')).rejects.toThrow('did you mean "chat"');
  expect(served.daemon.status().sinks).toMatchObject(Array(2).fill({ up: true, queued: 0, refused: 0 }));
  expect([served.eventIds(), upstream.requests.length]).toEqual([[], 1]);
});

test.skipIf(!hasProgram('mosquitto', 'socat'))(
  'a sink of JSON events is sent one of the kind `test`',
  async () => {
    const [upstream, broker, pty] = await Promise.all([startUpstream(), startMosquitto(), startPty()]);
    const published = await broker.subscribe('retegate/local/events');
    const sinks = {
      http: { http: upstream.url },
      mqtt: { mqtt: broker.url },
      serial: { serial: pty.path },
      home: { mqtt: broker.url, format: 'home-assistant' },
    };
    const served = await running(sinks);
    for (const sink of Object.keys(sinks)) expect((await served.notify(sink)).taken, sink).toBe(true);
    await expect.poll(() => published.length > 0 && pty.received().endsWith('\n'), PATIENCE).toBe(true);
    expect([
      ...upstream.events(),
      JSON.parse(published[0].payload),
      JSON.parse(pty.received()),
    ]).toMatchObject(Array(3).fill({ kind: 'test' }));
  },
);

test.skipIf(!hasProgram('nats-server'))('a NATS subject is sent one too', async () => {
  const { url } = await natsFor();
  const { connection: client } = await clientOf(url);
  const subscription = client.subscribe('site.events', { max: 1 });
  await client.flush();
  const served = await running({ bus: { nats: url, subject: 'site.events' } });
  expect((await served.notify('bus')).taken).toBe(true);
  const { value } = await subscription[Symbol.asyncIterator]().next();
  expect(value.json()).toMatchObject({ kind: 'test' });
});

test('nothing that may switch is sent anything without --force', async () => {
  const upstream = await startUpstream();
  const sinks = {
    command: { mqtt: 'embedded', body: 'ON', rules: ['dark'] },
    retained: { mqtt: 'embedded', retain: true },
    byUrl: { http: `${upstream.url}/relay?turn=on`, rules: ['dark'] },
    byBody: { http: upstream.url, body: { on: true } },
  };
  const served = await running(sinks);
  for (const sink of Object.keys(sinks)) await expect(served.notify(sink)).rejects.toThrow('add --force');
  expect(upstream.requests).toEqual([]);
  expect((await served.notify('byBody', { force: true })).taken).toBe(true);
  expect(upstream.bodies()).toEqual(['{"on":true}']);
});

test('a relay with `states` is sent `cleared` only with --force, and then its true state again', async () => {
  const relay = await startUpstream();
  const served = await running({
    lamp: { http: relay.url, rules: ['dark'], states: { raised: 'ON', cleared: 'OFF' } },
  });
  await expect.poll(relay.bodies, PATIENCE).toEqual(['OFF']);
  await served.post('{"light":1}');
  await expect.poll(relay.bodies, PATIENCE).toEqual(['OFF', 'ON']);
  await expect(served.notify('lamp')).rejects.toThrow('add --force');
  await served.notify('lamp', { force: true });
  await expect.poll(relay.bodies, PATIENCE).toEqual(['OFF', 'ON', 'OFF', 'ON']);
});
