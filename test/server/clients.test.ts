import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { nativeEvent, rawRequest } from '../support/raw-http.js';
import { serve } from '../support/server.js';

const TOKEN = { Authorization: 'Bearer sesame' };

const counts = ({ daemon }) =>
  Object.fromEntries(daemon.status().refusals.map(({ cause, count }) => [cause, count]));

async function open(url, text = '', localAddress = '127.0.0.1') {
  const socket = connect({ port: new URL(url).port, host: '127.0.0.1', localAddress });
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  socket.on('error', () => {}).write(text);
  return socket.resume();
}

test('connections that never log in push out only their own kind, from their own address', async () => {
  const served = await serve({ server: { token: 'sesame' }, limits: { logins: 5, connections: 3 } });
  const subscriber = await served.open('/events/sse', TOKEN);
  const slowDevice = await open(served.url, 'POST /sources/in HTTP/1.1\r\nHost: pi\r\n', '127.0.0.2');
  const idle = [];
  for (const text of ['', 'GET / HT', 'GET /health HTTP/1.1\r\nHost: pi\r\n\r\n'])
    for (let count = 0; count < 10; count++) idle.push(await open(served.url, text));
  await expect.poll(() => idle.filter(({ destroyed }) => !destroyed)).toHaveLength(4);
  expect(counts(served)).toEqual({ 'limits.logins': 26 });

  slowDevice.write('Authorization: Bearer sesame\r\nContent-Length: 1\r\n\r\n4');
  expect(String(await once(slowDevice, 'data'))).toMatch(/^HTTP\/1.1 200/);
  expect((await served.send('POST /sources/in', TOKEN, '5')).status).toBe(200);
  expect(subscriber.socket.destroyed).toBe(false);
});

test('at the limit on connections, an idle one gives way', async () => {
  const served = await serve({ limits: { connections: 2 } });
  const keptAlive = { Connection: 'keep-alive' };
  const [older, newer] = [
    await served.open('/api/v1/events', keptAlive),
    await served.open('/api/v1/events', keptAlive),
  ];
  expect((await served.post('4')).status).toBe(200);
  await older.closed;
  expect(newer.socket.destroyed).toBe(false);
  expect(counts(served)).toEqual({ 'limits.connections': 1 });
});

test('requests are pipelined in bulk only after a login', async () => {
  const served = await serve({ server: { token: 'sesame' } });
  const stranger = await open(
    served.url,
    'GET /api/v1/page/main.js HTTP/1.1\r\nHost: pi\r\n\r\n'.repeat(500),
  );
  await expect.poll(() => stranger.destroyed).toBe(true);
  const post =
    'POST /sources/in HTTP/1.1\r\nHost: pi\r\nAuthorization: Bearer sesame\r\nContent-Length: 1\r\n\r\n4';
  await open(served.url, post.repeat(50));
  await expect.poll(() => served.daemon.status().sources[0].accepted).toBe(50);
  expect(counts(served)).toEqual({ pipelining: 1 });
});

test.each([
  ['posts', '/sources/in', 'x'.repeat(9000)],
  ['streams', '/streams/in/publish-cont', nativeEvent('e', 'x'.repeat(9500)).slice(0, 9000)],
])('unfinished %s are bounded together, and a small message still gets in', async (_, path, part) => {
  const served = await serve({ limits: { message: '10kB', uploads: '30kB' } });
  const headers = { 'Content-Type': 'application/ztreamy-stream', 'Content-Length': 9900 };
  const uploads = Array.from({ length: 10 }, () => rawRequest(served.url, `POST ${path}`, headers));
  for (const { socket } of uploads) socket.write(part);
  await expect.poll(() => uploads.filter(({ status }) => status === 503)).toHaveLength(7);
  expect((await served.post('4'.padEnd(3000))).status).toBe(200);
  expect(counts(served)).toEqual({ 'limits.uploads': 8 });

  for (const { socket } of uploads) socket.destroy();
  await Promise.all(uploads.map(({ closed }) => closed));
  await served.send('GET /health');
  const posts = await Promise.all([1, 2, 3].map(() => served.post('4'.padEnd(9000))));
  expect(posts.map(({ status }) => status)).toEqual([200, 200, 200]);
});

test('a stream of whole events holds nothing, however long it goes on', async () => {
  const served = await serve({ limits: { message: '1kB', uploads: '2kB' } });
  const headers = { 'Content-Type': 'application/ztreamy-stream', 'Transfer-Encoding': 'chunked' };
  const upload = rawRequest(served.url, 'POST /streams/in/publish-cont', headers);
  for (let count = 0; count < 100; count++) upload.writeChunk(nativeEvent(`e${count}`, '4'));
  upload.writeChunk('');
  expect((await upload.closed).status).toBe(200);
});

test('refusals are shown by cause in status and the metrics, and each cause is logged once', async () => {
  const tokens = { probe: { token: 'probe-key', may: 'post' } };
  const daemon = await startDaemon({ server: { token: 'sesame', tokens } });
  const get = (headers) => fetch(`${daemon.url}/metrics`, { headers });
  for (const headers of [{}, {}, { Authorization: 'Bearer probe-key' }, { Origin: 'https://a.example' }])
    await get(headers);
  await once(await open(daemon.url, '\x16\x03\x01 hello'), 'close');

  const metrics = await (await get(TOKEN)).text();
  expect(metrics.match(/^retegate_refusals_total.*/gm)).toEqual([
    'retegate_refusals_total{listener="server",cause="no token"} 2',
    'retegate_refusals_total{listener="server",cause="no right"} 1',
    'retegate_refusals_total{listener="server",cause="other site"} 1',
    'retegate_refusals_total{listener="server",cause="not HTTP"} 1',
  ]);
  expect((await daemon.run('status')).stdout).toMatch(
    /Refused clients\n.*\n +server +1 \(no right\) +last .* ago from 127\.0\.0\.1: "probe" may only post/,
  );
  expect(daemon.log.match(/refused 127\.0\.0\.1 \(no token\)/g)).toHaveLength(1);
});
