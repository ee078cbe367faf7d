/** The embedded broker of a real gateway, against clients that are slow, wrong or forgetful. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { connectAsync } from 'mqtt';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startMosquitto } from '../support/mosquitto.js';
import { freePort } from '../support/ports.js';
import { hasProgram } from '../support/programs.js';
import { serve } from '../support/server.js';

const field = (text) => Buffer.concat([Buffer.from([0, text.length]), Buffer.from(text)]);
function packet(type, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([type, body.length]), body]);
}
const hello = (clean = true) => packet(0x10, field('MQTT'), [4, clean ? 2 : 0, 0, 0], field('door'));
const publish = (topic, text, again = false) => packet(again ? 0x3a : 0x32, field(topic), [0, 1], text);

async function gatewayWith(options, limits = {}) {
  const served = await serve({
    sources: { in: { topics: ['site/{device}/{property}'], ...options } },
    limits,
  });
  const source = () => served.daemon.status().sources[0];
  const up = () => expect.poll(() => source().state).toBe('up');
  await up();
  const restart = () => served.restart().then(up);
  const counts = () =>
    Object.fromEntries(served.daemon.status().refusals.map(({ cause, count }) => [cause, count]));
  return { served, source, restart, counts };
}

async function embedded(options = {}, limits = {}) {
  const port = await freePort();
  const gateway = await gatewayWith({ mqtt: 'embedded', listen: `127.0.0.1:${port}`, ...options }, limits);
  async function client(more = {}) {
    const one = await connectAsync(`mqtt://127.0.0.1:${port}`, { reconnectPeriod: 0, ...more }, false);
    onTestFinished(() => one.endAsync(true));
    return one.on('error', () => {});
  }
  async function raw(...packets) {
    const socket = connect(port, '127.0.0.1');
    onTestFinished(() => void socket.destroy());
    await once(socket, 'connect');
    socket.on('error', () => {}).write(Buffer.concat(packets));
    return socket;
  }
  /** Connects, publishes with packet id 1, waits for the CONNACK and the PUBACK, and hangs up. */
  async function visit(...packets) {
    let length = 0;
    for await (const bytes of await raw(...packets)) if ((length += bytes.length) >= 8) break;
  }
  return { ...gateway, client, raw, visit };
}

test('a subscriber that stops reading is dropped, and the siren is not kept waiting', async () => {
  const { client, counts } = await embedded({}, { subscriber_lag: '500kB' });
  const [stuck, siren, device] = [await client({ clientId: 'stuck' }), await client(), await client()];
  await stuck.subscribeAsync('#');
  stuck.stream.unpipe().pause();
  const heard = [];
  await siren.on('message', (topic) => heard.push(topic)).subscribeAsync('#');

  for (let count = 0; count < 200; count++)
    await device.publishAsync('camera', Buffer.alloc(50_000), { qos: 1 });
  await device.publishAsync('siren', 'ON', { qos: 1 });
  await expect.poll(() => heard).toEqual([...Array(200).fill('camera'), 'siren']);
  expect(counts()).toEqual({ 'limits.subscriber_lag': 1 });
});

test('a new subscriber gets all the retained messages, though they pass the lag', async () => {
  const { client, counts } = await embedded({}, { subscriber_lag: '1kB' });
  const [device, reader] = [await client(), await client()];
  for (let count = 0; count < 10; count++)
    await device.publishAsync(`map/${count}`, Buffer.alloc(1_000_000), { qos: 1, retain: true });
  let heard = 0;
  await reader.on('message', () => heard++).subscribeAsync('#');
  await expect.poll(() => heard).toBe(10);
  expect(counts()).toEqual({});
});

test('a login that announces 4 MB is refused at its header, and idle strangers keep nobody out', async () => {
  const { client, raw, counts, source } = await embedded(
    { password: 'sesame' },
    { logins: 5, broker_clients: 1 },
  );
  for (let count = 0; count < 3; count++)
    await once((await raw(Buffer.from('108092f401', 'hex'))).resume(), 'close');
  for (let count = 0; count < 20; count++) await raw(hello().subarray(0, 5));
  await (await client({ username: 'me', password: 'sesame' })).publishAsync('site/a/t', '4', { qos: 1 });
  expect(source()).toMatchObject({ accepted: 1, details: { clients: 1 } });
  expect(counts()).toEqual({ 'large login': 3, 'limits.logins': 16 });
});

test('what follows a CONNECT is read if the login succeeds, and only then', async () => {
  const burst = [hello(), ...Array(100).fill(packet(0x30, field('site/a/t'), '4')), packet(0xe0)];
  const [open, locked] = [await embedded(), await embedded({ password: 'sesame' })];
  for (const { raw } of [locked, open]) await once((await raw(...burst)).end().resume(), 'close');
  await expect.poll(() => open.source().received).toBe(100);
  expect([open.counts(), locked.counts()]).toEqual([{}, { 'wrong password': 1 }]);
  expect(locked.source().received ?? 0).toBe(0);
});

test('each client that is turned away is counted once, with its cause', async () => {
  const login = { username: 'me', password: 'sesame' };
  const { served, client, raw, counts } = await embedded(login, {
    broker_clients: 1,
    broker_subscriptions: 2,
  });
  const longId = { protocolId: 'MQIsdp', protocolVersion: 3, clientId: 'x'.repeat(24) };
  for (const wrong of [{ protocolVersion: 5 }, { password: 'guess' }, { username: 'you' }, longId])
    await expect(client({ ...login, ...wrong })).rejects.toThrow();
  await once((await raw(Buffer.from('GET / HTTP/1.1\r\n\r\n'))).resume(), 'close');
  await client({ ...login, clientId: 'probe' });
  await expect(client(login)).rejects.toThrow('Server unavailable');
  const back = await client({ ...login, clientId: 'probe' });
  await back.subscribeAsync(['a', 'b']);
  await expect(back.subscribeAsync('c')).rejects.toThrow();
  await back.unsubscribeAsync('a');
  await back.subscribeAsync('c');
  back.stream.write(publish('no/#', '4'));

  await expect.poll(counts).toEqual({
    'MQTT version': 1,
    'wrong password': 2,
    'client id': 1,
    'not MQTT': 1,
    'limits.broker_clients': 1,
    'limits.broker_subscriptions': 1,
    'bad packet': 1,
  });
  expect(await served.metric('refusals_total{listener="broker",cause="wrong password"}')).toBe(2);
});

describe('a sensor that connects for each message, always with packet id 1,', () => {
  const STATE = 'site/door/state';

  test.each([
    ['a clean session', true, publish(STATE, 'closed'), 3],
    ['a lasting session', false, publish(STATE, 'closed'), 3],
    ['a topic that no source takes', false, publish('other', 'x'), 2],
    ['a message that is rejected', false, publish(STATE, '{'), 2],
  ])('loses no second opening after %s', async (_, clean, between, accepted) => {
    const { visit, source } = await embedded();
    for (const message of [publish(STATE, 'open'), between, publish(STATE, 'open', true)])
      await visit(hello(clean), message);
    expect(source()).toMatchObject({ accepted, dropped: 0 });
  });

  test('has a repeat dropped within its session, even across a restart, and not in the next', async () => {
    const { visit, source, restart } = await embedded();
    for (const state of ['open', 'closed']) await visit(hello(false), publish(STATE, state));
    await restart();
    await visit(hello(false), publish(STATE, 'closed', true));
    expect(source()).toMatchObject({ accepted: 0, dropped: 1 });
    await visit(hello(false), publish(STATE, 'open', true));
    await visit(hello(true), publish(STATE, 'open', true));
    await visit(hello(true), publish(STATE, 'open', true));
    expect(source()).toMatchObject({ accepted: 3, dropped: 1 });
  });
});

describe.skipIf(!hasProgram('mosquitto'))('with mosquitto', () => {
  test('the identities of a session that the broker has lost are forgotten', async () => {
    const broker = await startMosquitto();
    const { served, source, restart } = await gatewayWith({ mqtt: broker.url });
    const isKnown = () => served.daemon.gateway.store.identities.has('in', '\x001\0site/door/state\0open');
    await broker.publish('site/door/state', 'open');
    await expect.poll(() => source().accepted).toBe(1);
    await restart();
    expect(isKnown()).toBe(true);
    await broker.stop();
    await broker.start();
    await restart();
    expect(isKnown()).toBe(false);
    await restart();
    expect(isKnown()).toBe(false);
  });

  test("the manual's setting keeps what is published at QoS 0 while the gateway is stopped", async () => {
    const manual = readFileSync(new URL('../../docs/reference/sources.md', import.meta.url), 'utf8');
    const broker = await startMosquitto({ settings: [/`(queue_qos0_messages \w+)`/.exec(manual)[1]] });
    const { served, source, restart } = await gatewayWith({ mqtt: broker.url });
    await served.daemon.stop();
    await broker.publish('site/smoke/alarm', 'true', { qos: 0 });
    await restart();
    await expect.poll(() => source().accepted).toBe(1);
  });
});
