import { connectAsync } from 'mqtt';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../support/ports.js';
import { watch } from './harness.js';

async function broker(options = {}, context = {}) {
  const source = watch({ mqtt: 'embedded', listen: 0, ...options }, context);
  await expect.poll(() => source.state).toBe('up');
  const url = source.status().address.replace('0.0.0.0', '127.0.0.1');
  async function client(more = {}) {
    const one = await connectAsync(url, { reconnectPeriod: 0, ...more }, false);
    onTestFinished(() => one.endAsync(true));
    return one;
  }
  async function subscriber(filter) {
    const topics = [];
    await (await client()).on('message', (topic) => topics.push(topic)).subscribeAsync(filter);
    return topics;
  }
  return { source, client, subscriber };
}

describe('the embedded broker', () => {
  test.each([1, 2])('acknowledges QoS %d only after the commit, which it asks for', async (qos) => {
    const { source, client } = await broker();
    let acknowledged = false;
    const published = (await client()).publishAsync('t', '1', { qos }).then(() => (acknowledged = true));
    await expect.poll(() => source.hurried).toBe(1);
    await (await client()).subscribeAsync('a round trip');
    expect(acknowledged).toBe(false);
    source.commit();
    await published;
    expect(source.payloads()).toEqual(['1']);
  });

  test('gives a source only its topics, live even if retained, with wills and without hurry at QoS 0', async () => {
    const { source, client } = await broker({}, { filters: ['site/+'] });
    const device = await client({ will: { topic: 'site/will', payload: 'Offline', qos: 1 } });
    await device.publishAsync('other', 'x', { qos: 1 });
    await device.publishAsync('site/a', '1', { retain: true });
    await expect.poll(source.payloads).toEqual(['1']);
    device.stream.destroy();
    await expect.poll(source.payloads).toEqual(['1', 'Offline']);
    expect(source.messages.map((message) => message.retained)).toEqual([false, false]);
    expect(source.hurried).toBe(0);
  });

  test('hears out a device that sends a burst and hangs up', async () => {
    const { source, client } = await broker();
    const device = await client();
    for (let count = 0; count < 5000; count++) device.publish('t', `reading ${count}`);
    await device.endAsync();
    await expect.poll(() => source.messages.length).toBe(5000);
  });

  test('listens on loopback alone until it has a password, which it then demands', async () => {
    expect((await broker()).source.status().address).toMatch(/^mqtt:\/\/127\.0\.0\.1:/);
    const { source, client } = await broker({ username: 'me', password: 'right' });
    expect(source.status().address).toMatch(/^mqtt:\/\/0\.0\.0\.0:/);
    for (const login of [{}, { username: 'me', password: 'wrong' }, { username: 'you', password: 'right' }]) {
      await expect(client(login)).rejects.toThrow(/Not authorized/);
    }
    expect((await client({ username: 'me', password: 'right' })).connected).toBe(true);
  });

  test('refuses a huge message, passes it to nobody, and keeps the connection', async () => {
    const { source, client, subscriber } = await broker({}, { eager: true });
    const topics = await subscriber('#');
    const device = await client();
    await device.publishAsync('huge', Buffer.alloc(8_000_000), { qos: 1 });
    await device.publishAsync('small', '1', { qos: 1 });
    await expect.poll(() => topics).toEqual(['small']);
    expect(source.rejected).toMatchObject([{ reason: 'limits.message' }]);
  });

  test('keeps retained messages and takes clients only up to their limits', async () => {
    const { source, client, subscriber } = await broker({}, { eager: true });
    const device = await client();
    for (const topic of 'abcde') await device.publishAsync(topic, '1', { qos: 1, retain: true });
    const topics = await subscriber('#');
    await device.publishAsync('end', '1', { qos: 1 });
    await expect.poll(() => topics.toSorted()).toEqual(['a', 'b', 'c', 'end']);
    while (source.status().details.clients < 5) await client();
    await expect(client()).rejects.toThrow();
  });

  test("carries a sink's messages to its clients and to the gateway's sources", async () => {
    const { source, subscriber } = await broker();
    const topics = await subscriber('lamps/#');
    const sink = source.transports.mqtt({ mqtt: 'embedded' }, 'sink', {});
    await sink.publish('lamps/1/set', 'OFF');
    await expect.poll(() => topics).toEqual(['lamps/1/set']);
    expect(source.payloads()).toEqual(['OFF']);
    await sink.close();
  });

  test('says what to do when its port is taken, and starts when it is free', async () => {
    const listen = await freePort();
    const { source: first } = await broker({ listen });
    const second = watch({ mqtt: 'embedded', listen });
    await expect
      .poll(() => second.state)
      .toContain(`is taken; if a broker runs there, use \`mqtt: mqtt://localhost:${listen}\``);
    await first.stop();
    await expect.poll(() => second.state).toBe('up');
  });
});
