import { describe, expect, test } from 'vitest';
import { covers, handOver, widest } from '../../src/sources/mqtt-message.js';
import { defaultClientId } from '../../src/transport/mqtt-client-id.js';
import { startMosquitto } from '../support/mosquitto.js';
import { freePort } from '../support/ports.js';
import { hasProgram } from '../support/programs.js';
import { connectAsync } from 'mqtt';
import { MESSAGE_LIMIT, newTransports, watch } from './harness.js';

const numbers = (count) => Array.from({ length: count }, (_, index) => String(index));

async function connected(options, context = {}) {
  const source = watch(options, context);
  await expect.poll(() => source.state).toBe('up');
  return source;
}

describe.skipIf(!hasProgram('mosquitto')).each(['5', '3.1.1'])('an MQTT %s source', (version) => {
  test('gets again what it had not committed, under the same identity, and nothing else', async () => {
    const broker = await startMosquitto();
    const first = await connected({ mqtt: broker.url, version });
    await broker.publish('t', 'committed');
    await expect.poll(first.payloads).toEqual(['committed']);
    first.commit();
    await broker.publish('t', ['a', 'a']);
    await expect.poll(first.payloads).toHaveLength(3);
    await first.stop();
    await broker.publish('t', 'while away');

    const second = await connected({ mqtt: broker.url, version });
    await expect.poll(second.payloads).toEqual(['a', 'a', 'while away']);
    expect(second.messages.map((message) => message.redelivered)).toEqual([true, true, false]);
    const identities = first.messages.slice(1).map((message) => message.identity);
    expect(second.messages.slice(0, 2).map((message) => message.identity)).toEqual(identities);
    expect(identities[0]).not.toBe(identities[1]);
  });

  test('gets each message once after its topics are narrowed, and none of those it gave up', async () => {
    const [broker, kept] = [await startMosquitto(), {}];
    const options = { mqtt: broker.url, version };
    await (await connected(options, { filters: ['site/#'], kept })).stop();
    const source = await connected(options, { filters: ['site/+'], kept });
    await expect.poll(() => kept.place).toEqual({ filters: ['site/+'] });
    await broker.publish('site/a/b', 'given up');
    await broker.publish('site/a', ['first', 'last']);
    await expect.poll(source.payloads).toEqual(['first', 'last']);
  });

  test('asks for a commit at half its window, so that a backlog keeps flowing', async () => {
    const broker = await startMosquitto();
    const source = await connected({ mqtt: broker.url, version }, { eager: true });
    const half = version === '5' ? 250 : 10;
    await broker.publish('t', numbers(half - 1));
    await expect.poll(source.payloads).toHaveLength(half - 1);
    expect(source.hurried).toBe(0);
    await broker.publish('t', numbers(2000));
    await expect.poll(() => source.payloads().slice(half - 1)).toEqual(numbers(2000));
  });

  test('refuses and acknowledges a huge message, and takes the next', async () => {
    const broker = await startMosquitto();
    const source = await connected({ mqtt: broker.url, version });
    await broker.publish('t', [Buffer.alloc(8_000_000), Buffer.alloc(MESSAGE_LIMIT + 1), 'next']);
    await expect.poll(source.payloads).toEqual(['next']);
    expect(source.rejected.map((fault) => fault.reason)).toEqual(['limits.message', 'limits.message']);
    expect(source.states).toEqual(['up']);
    source.commit();
    await source.stop();
    const again = await connected({ mqtt: broker.url, version });
    await broker.publish('t', 'last');
    await expect.poll(again.payloads).toEqual(['last']);
    expect(again.rejected).toEqual([]);
  });
});

describe.skipIf(!hasProgram('mosquitto'))('an MQTT source', () => {
  test('subscribes again when a restarted broker has lost the session', async () => {
    const broker = await startMosquitto();
    const source = await connected({ mqtt: broker.url });
    await broker.publish('t', 'before');
    await expect.poll(source.payloads).toEqual(['before']);
    await broker.stop();
    await expect.poll(() => source.state).toMatch(/nothing listens at mqtt:/);
    await broker.start();
    await expect.poll(() => source.state).toBe('up');
    source.commit();
    await broker.publish('t', 'after');
    await expect.poll(source.payloads).toEqual(['before', 'after']);
    expect(source.warnings).toEqual([expect.stringMatching(/has forgotten the session/)]);
    expect(source.status().details).toMatchObject({ version: '5', unacknowledged: 1 });
  });

  test('marks retained messages, is not sent them again at a reconnection, and hears last wills', async () => {
    const broker = await startMosquitto({ persistence: true });
    await broker.publish('old', '4.0', { retain: true });
    const source = await connected({ mqtt: broker.url });
    await expect.poll(source.payloads).toEqual(['4.0']);
    source.commit();
    await broker.publish('live', '5.0', { retain: true, qos: 0 });
    await expect.poll(source.payloads).toHaveLength(2);
    await broker.stop();
    await expect.poll(() => source.state).not.toBe('up');
    await broker.start();
    await expect.poll(() => source.state).toBe('up');
    const will = { topic: 'will', payload: 'Offline', qos: 1, retain: true };
    (await connectAsync(broker.url, { will, reconnectPeriod: 0 })).stream.destroy();
    await expect
      .poll(() => source.messages.map(({ topic, retained }) => [topic, retained]))
      .toEqual([
        ['old', true],
        ['live', false],
        ['will', false],
      ]);
  });

  test('never logs a password that is in the URL', async () => {
    const source = watch({ mqtt: `mqtt://me:hunter2@127.0.0.1:${await freePort()}` });
    await expect.poll(() => source.state).toMatch(/nothing listens/);
    expect(JSON.stringify([source.states, source.status()])).not.toContain('hunter2');
  });

  test("rejects a sink's message while the broker is down, and never sends it later", async () => {
    const broker = await startMosquitto();
    let up = false;
    const sink = newTransports().mqtt({ mqtt: broker.url }, 'sink', {
      connected: () => (up = true),
      down: () => (up = false),
    });
    await expect.poll(() => up).toBe(true);
    await broker.stop();
    await expect(sink.publish('stale', 'x', { retain: true })).rejects.toThrow();
    await broker.start();
    await expect.poll(() => up).toBe(true);
    await sink.publish('fresh', 'y', { retain: true });
    await sink.close();
    const messages = await broker.subscribe('#');
    await expect.poll(() => messages.map((message) => message.topic)).toEqual(['fresh']);
  });
});

test('a source falls back to 3.1.1 at a broker that refuses version 5', async () => {
  const old = await connected({ mqtt: 'embedded', listen: 0 });
  const source = await connected({ mqtt: old.status().address });
  expect(source.states).toEqual(['up']);
  expect(source.status().details.version).toBe('3.1.1');
});

test('the client id differs by gateway, source and machine, and not otherwise', () => {
  const ids = [
    ['g', 's', 'pi'],
    ['g', 's', 'pi'],
    ['h', 's', 'pi'],
    ['g', 't', 'pi'],
    ['g', 's', 'clone'],
  ];
  expect(new Set(ids.map((parts) => defaultClientId(...parts))).size).toBe(4);
  expect(defaultClientId('green house', 'site')).toMatch(/^retegate-green_house-site-[0-9a-f]{8}$/);
});

test("a message's identity differs by packet id, topic and payload, and not by its DUP flag", () => {
  const identities = new Set();
  const listener = { message: ({ identity }) => identities.add(identity) };
  for (const change of [{}, { dup: true }, { messageId: 2 }, { topic: 'u' }, { payload: 'b' }])
    handOver(
      { messageId: 1, topic: 't', payload: 'a', dup: false, ...change },
      { retained: false, acknowledge() {} },
      { listener, messageLimit: () => MESSAGE_LIMIT },
    );
  expect(identities.size).toBe(4);
});

test('filters match as MQTT says, and one that another covers is not subscribed to', () => {
  const fits = [
    ['a/#', 'a'],
    ['a/+', 'a/'],
    ['+/+', '/b'],
    ['$SYS/#', '$SYS/x'],
  ];
  const misses = [
    ['#', '$SYS/x'],
    ['a/+', 'a'],
    ['a/+', 'a/b/c'],
    ['a/+', 'a/#'],
  ];
  expect([...fits, ...misses].filter(([filter, topic]) => covers(filter, topic))).toEqual(fits);
  expect(widest(['a/+/c', 'a/#', 'b/+', 'b/+'])).toEqual(['a/#', 'b/+']);
});
