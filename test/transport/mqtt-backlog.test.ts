import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MqttLink } from '../../src/transport/mqtt-link.js';

const CONNACK = Buffer.from([0x20, 2, 0, 0]);
/** At QoS 1, on the topic `t`, with no payload. */
const publish = (id) => Buffer.from([0x32, 5, 0, 1, 0x74, id >> 8, id & 255]);

/** A broker that is too deep in a backlog ever to answer a ping. */
async function linkToBusyBroker(receive) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const settings = { mqtt: `mqtt://127.0.0.1:${server.address().port}`, version: '3.1.1' };
  const session = { window: 20, maxPayload: () => 100, begin() {}, receive };
  const outages = [];
  const link = new MqttLink(settings, 'test', { down: ({ cause }) => outages.push(cause) }, session);
  const [socket] = await once(server, 'connection');
  onTestFinished(async () => {
    socket.destroy();
    server.close();
    await link.close();
  });
  await once(socket, 'data');
  socket.on('error', () => {}).write(CONNACK);
  return { socket, outages };
}

test('a broker that keeps delivering is not given up for want of an answer to a ping, and a silent one is', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { socket, outages } = await linkToBusyBroker((_, acknowledge) => acknowledge());
  const closed = once(socket, 'close');
  for (let id = 1; id <= 12; id++) {
    socket.write(publish(id));
    await Promise.race([once(socket, 'data'), closed]);
    vi.advanceTimersByTime(5000);
  }
  expect(outages).toEqual([]);
  vi.advanceTimersByTime(30_000);
  await expect.poll(() => outages).toEqual([expect.stringContaining('does not answer')]);
});

test('a backlog that comes all at once leaves turns for commits and other work', async () => {
  let received = 0;
  let atFirstTurn;
  const { socket } = await linkToBusyBroker(() => {
    if (received++ === 0) setImmediate(() => (atFirstTurn = received));
  });
  socket.write(Buffer.concat(Array.from({ length: 5000 }, (_, index) => publish(index + 1))));
  await expect.poll(() => received).toBe(5000);
  expect(atFirstTurn).toBeLessThanOrEqual(1000);
});
