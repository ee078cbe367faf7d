import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { constants, deflateSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { loadSetup } from '../../src/daemon/setup.js';
import { folderWith, startDaemon } from '../support/daemon.js';
import { freePort } from '../support/ports.js';
import { nativeEvent } from '../support/raw-http.js';
import { ECHO_RULE, serve } from '../support/server.js';
import { sourceSchema } from './harness.js';

const said = (id, value) => nativeEvent(id, `<urn:${id}> <urn:says> ${value} .`, { Syntax: 'text/n3' });
const SAYS = { 'says.rq': 'SELECT ?v WHERE { ?s <urn:says> ?v }' };
const matches = (events) => events.filter(({ kind }) => kind === 'match').map(({ values }) => values.v);
const matchesOf = (served) => matches(served.daemon.gateway.store.eventsAfter(undefined, 99));
const sourceOf = (served) => served.daemon.status().sources[0];

/** A server that, like Ztreamy's, sends no headers until the test gives it something to send. */
async function startStream() {
  const calls = [];
  const server = createServer((request, response) => calls.push({ request, response }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const call = async (index) => {
    await expect.poll(() => calls.length).toBeGreaterThan(index);
    return calls[index];
  };
  return { url: `http://127.0.0.1:${server.address().port}/events/stream`, call };
}

test('reads a deflated stream, passes over what is no data, and resumes after the last event', async () => {
  const stream = await startStream();
  const sources = { up: { ztreamy: stream.url, headers: { Authorization: 'Bearer sesame' } } };
  const served = await serve({ sources, limits: { message: '1kB' } }, SAYS);
  const first = await stream.call(0);
  expect(first.request).toMatchObject({
    url: '/events/stream',
    headers: { authorization: 'Bearer sesame', 'accept-encoding': 'deflate;q=1, identity;q=0.5' },
  });
  await expect.poll(() => sourceOf(served).state).toBe('up');

  const sent = [
    said('a', 1),
    nativeEvent('large', 'x'.repeat(2000)),
    nativeEvent('odd', 'Reboot', { Syntax: 'ztreamy-command' }),
    said('b+c', 2),
    nativeEvent('ping', 'Test-Connection', { Syntax: 'ztreamy-command' }),
    said('half', 3).slice(0, -5),
  ];
  first.response.writeHead(200, { 'content-encoding': 'deflate' });
  first.response.write(deflateSync(sent.join(''), { finishFlush: constants.Z_SYNC_FLUSH }), () =>
    first.response.destroy(),
  );
  const second = await stream.call(1);
  expect(second.request.url).toBe('/events/stream?last-seen=b%2Bc');
  second.response.write(
    said('a', 1) + said('half', 3) + nativeEvent('json', '{"t":4}', { Syntax: 'application/json' }),
  );
  await expect.poll(() => matchesOf(served)).toEqual([1, 2, 3]);
  await expect
    .poll(() => sourceOf(served))
    .toMatchObject({ accepted: 4, rejected: 2, dropped: 1, readings: 1 });

  await served.restart();
  expect((await stream.call(2)).request.url).toBe('/events/stream?last-seen=json');
});

test('says why a stream cannot be read, without its password, and keeps trying', async () => {
  const stream = await startStream();
  const served = await serve(
    { sources: { up: { ztreamy: `${stream.url.replace('//', '//me:secret@')}?key=secret` } } },
    SAYS,
  );
  (await stream.call(0)).response.writeHead(401).end();
  await expect.poll(() => sourceOf(served).error).toMatch(/HTTP 401; check the token/);
  (await stream.call(1)).response.write('no header\r\n');
  await expect.poll(() => sourceOf(served).error).toMatch(/cannot be read: "no header"/);
  expect(JSON.stringify(served.daemon.status())).not.toContain('secret');
  (await stream.call(2)).response.write(said('a', 1));
  await expect.poll(() => matchesOf(served)).toEqual([1]);
});

test('its URL and headers are checked', () => {
  const faulty = [
    { ztreamy: 'mqtt://localhost' },
    { ztreamy: 'http://localhost/events/stream', headers: { 'a b': 'c' } },
    { ztreamy: 'http://localhost/events/stream', headers: { a: 'b\r\nc: d' } },
    { http: true, headers: { a: 'b' } },
  ];
  expect(faulty.filter((options) => sourceSchema.safeParse(options).success)).toEqual([]);
});

test('`replay` and `test` do without the token in its headers', async () => {
  const up = { ztreamy: 'http://localhost/events/stream', headers: { Authorization: 'Bearer ${NOT_SET}' } };
  const file = join(folderWith({ 'retegate.yaml': { sources: { up } } }), 'retegate.yaml');
  await expect(loadSetup(file)).rejects.toThrow(/NOT_SET is not set/);
  expect((await loadSetup(file, { offline: true })).config.sources).toHaveProperty('up');
});

test.each([
  ['derived events', '/events/compressed', '?e rg:rule "echo" ; rg:binding/rdf:value ?v'],
  ["a source's events", '/streams/in/stream', '?o sosa:hasSimpleResult ?v'],
])('two daemons relay %s through a kill of each, with none lost or doubled', async (_, path, pattern) => {
  const server = { listen: `127.0.0.1:${await freePort()}`, token: 'sesame' };
  const headers = { Authorization: 'Bearer sesame' };
  const upper = await startDaemon(
    { sources: { in: { http: true } }, rules: ['echo.rq'], server },
    { files: ECHO_RULE },
  );
  const lower = await startDaemon(
    { gateway: 'lower', sources: { up: { ztreamy: upper.url + path, headers } }, rules: ['odd.rq'] },
    { files: { 'odd.rq': `SELECT ?v WHERE { ${pattern} FILTER(?v != 2 * FLOOR(?v / 2)) }` } },
  );
  const odd = [];
  let count = 0;
  async function send(more) {
    for (const end = count + more; count < end;) {
      expect((await upper.post('in', String(++count), headers)).status).toBe(200);
      if (count % 2 === 1) odd.push(count);
    }
  }

  // It is killed before its first event, so it has none to resume from.
  await expect.poll(async () => (await lower.status()).sources[0].state).toBe('up');
  await lower.kill();
  await send(10);
  await lower.start();
  await send(10);
  await upper.kill();
  await upper.start();
  await send(10);
  await expect.poll(() => matches(lower.events())).toEqual(odd);
  await Promise.all([send(30), lower.kill()]);
  await upper.stop();
  await Promise.all([lower.start(), upper.start()]);
  await send(9);
  await expect.poll(() => matches(lower.events())).toEqual(odd);

  const relayed = await fetch(`${lower.url}/streams/up/long-polling?last-seen=x`, {
    headers: { accept: 'application/json' },
  });
  const original = await fetch(`${upper.url + path.replace(/\w+$/, 'long-polling')}?last-seen=x`, {
    headers: { ...headers, accept: 'application/json' },
  });
  const route = async (response) =>
    (await response.json()).map((event) => [event['Event-Id'], ...event['Aggregator-Ids']]);
  expect(await route(relayed)).toEqual((await route(original)).map((passed) => [...passed, 'lower']));
});
