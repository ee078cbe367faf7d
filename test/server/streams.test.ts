import { randomBytes } from 'node:crypto';
import { Parser } from 'n3';
import { isomorphic } from 'rdf-isomorphic';
import { expect, test } from 'vitest';
import { nativeEvent, rawRequest } from '../support/raw-http.js';
import { ECHO_RULE, serve } from '../support/server.js';

const PREFIXES = `@prefix rg: <urn:retegate:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
  @prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .`;
const triples = (text) => new Parser({ format: 'text/n3' }).parse(text);
const serverSent = ({ text }) =>
  Array.from(text.matchAll(/^id: (.*)\ndata: (.*)\n\n/gm), ([, id, data]) => ({
    id,
    data: JSON.parse(data),
  }));

test('a derived event is sent under its id, as N3, and a graph as its own triples', async () => {
  const alerts = { warm: { when: 'temperature > 8', message: '"{device}"\nis warm' } };
  const files = { 'made.rq': 'CONSTRUCT { <urn:s> <urn:p> ?v } WHERE { ?o sosa:hasSimpleResult ?v }' };
  const served = await serve({ alerts }, files);
  const subscriber = await served.open('/events/stream');
  await served.post('{"temperature":9.1}', 'in/fridge%201');
  await subscriber.expectIds(served.eventIds());
  const ofType = (type) => subscriber.events.find((event) => event['Event-Type'] === type);
  const raised = ofType('raised');
  expect(raised).toMatchObject({ Syntax: 'text/n3', 'Source-Id': 'local', 'Aggregator-Ids': 'local' });
  const described = `${PREFIXES} <urn:retegate:event:${raised['Event-Id']}> a rg:Event ; rg:rule "warm" ;
    rg:kind "raised" ; rg:occurredAt "${new Date(raised.Timestamp).toISOString()}"^^xsd:dateTime ;
    rg:gatewayName "local" ; rg:about <urn:retegate:device:local:fridge%201> ; rg:severity "warning" ;
    rg:message "\\"fridge 1\\"\\nis warm" ; rg:binding [ rg:name "temperature" ; rdf:value "9.1"^^xsd:double ] .`;
  expect(isomorphic(triples(raised.body), triples(described)), raised.body).toBe(true);
  expect(
    isomorphic(triples(ofType('graph').body), triples(`${PREFIXES} <urn:s> <urn:p> "9.1"^^xsd:double .`)),
  ).toBe(true);
});

test('Server-Sent Events carry the JSON, and resume by Last-Event-ID across a restart', async () => {
  const served = await serve({}, ECHO_RULE);
  const live = await served.open('/events/sse');
  for (const value of '123') await served.post(value);
  const [first, ...rest] = served.daemon.gateway.store.eventsAfter(undefined, 9);
  const asSent = (event) => ({ id: event.id, data: event });
  await expect.poll(() => serverSent(live)).toEqual([first, ...rest].map(asSent));
  expect(live.headers['content-type']).toBe('text/event-stream');
  await served.restart();
  const resumed = await served.open('/events/sse?past-events-limit=1', { 'Last-Event-ID': first.id });
  await served.post('4');
  await expect.poll(() => serverSent(resumed).map(({ data }) => data.values.v)).toEqual([2, 3, 4]);
});

test('subscribers that join at any moment, from any point, get each later event once and in order', async () => {
  const served = await serve({ server: { buffer: '15ms' } }, ECHO_RULE);
  const joined = [];
  for (let round = 0; round < 40; round++) {
    const known = served.eventIds();
    const from = (round * 7) % (known.length + 1);
    const way = ['compressed', 'stream', 'compressed', 'priority'][round % 4];
    joined.push({
      from,
      subscriber: rawRequest(served.url, `GET /events/${way}?last-seen=${known[from - 1] ?? 'none'}`),
    });
    const values = Array.from({ length: 1 + (round % 3) * 9 }, (_, index) => [
      `p${index}`,
      round * 100 + index,
    ]);
    await served.post(JSON.stringify(Object.fromEntries(values)));
  }
  const all = served.eventIds();
  expect(all.length).toBeGreaterThan(300);
  for (const { from, subscriber } of joined) await subscriber.expectIds(all.slice(from));
});

test('a subscriber that stops reading is dropped, delays nobody, and can resume', async () => {
  const served = await serve({ limits: { subscriber_lag: '500kB', stream_size: '100MB' } });
  const [slow, quick] = [await served.open('/streams/in/stream'), await served.open('/streams/in/stream')];
  slow.socket.pause();
  const ids = [];
  const body = randomBytes(200_000).toString('hex');
  while ((await served.metric('subscribers_dropped_total')) === 0 && ids.length < 200) {
    ids.push(`e${ids.length}`);
    await served.publish(nativeEvent(ids.at(-1), body, { Syntax: 'ztreamy-test' }));
  }
  expect(await served.metric('subscribers_dropped_total')).toBe(1);
  await quick.expectIds(ids);
  slow.socket.resume();
  const had = (await slow.closed).ids;
  expect(had.length).toBeLessThan(ids.length);
  await (await served.open(`/streams/in/stream?last-seen=${had.at(-1)}`)).expectIds(ids.slice(had.length));
});

test("a source's stream has its readings and graphs, and once used is kept across a restart", async () => {
  const sources = { in: { http: true }, rdf: { http: true, format: 'trig' }, idle: { http: true } };
  const served = await serve({ sources, limits: { stream_events: 3 } });
  const kept = (name) => served.send(`GET /streams/${name}/long-polling?last-seen=x&non-blocking=1`);
  for (const value of '12') await served.post(value);
  await served.post('<urn:g> { <urn:s> <urn:p> "é" }', 'rdf');
  await served.post('1', 'idle');
  const graph = await kept('rdf');
  expect(graph.events).toMatchObject([{ Syntax: 'text/n3', body: '<urn:s> <urn:p> "é" .\n' }]);
  expect((await kept('in')).events[1].body).toMatch(/sosa\/hasSimpleResult> "2"/);
  await served.post('3');
  await served.publish(nativeEvent('raw', '\0€'));
  const before = await kept('in');
  expect(before.ids).toHaveLength(3);

  await served.restart();
  expect([(await kept('in')).text, (await kept('rdf')).text, (await kept('idle')).text]).toEqual([
    before.text,
    graph.text,
    '',
  ]);
  await served.post('4');
  const resumed = await served.open('/streams/in/sse', { 'Last-Event-ID': before.ids[1] });
  await expect
    .poll(() => serverSent(resumed).map(({ data }) => data))
    .toMatchObject([
      { id: 'raw', body: '\0€' },
      { source: 'in', readings: [{ device: 'in', value: 4 }] },
    ]);
  expect([...served.daemon.gateway.store.read('gateway.streams')]).toHaveLength(4);
});

test('a registered stream has the events of its rule alone', async () => {
  const high = `REGISTER ISTREAM stream:high AS CONSTRUCT { <urn:s> <urn:is> ?v }
    FROM NAMED WINDOW <w> ON stream:in [RANGE 1h] WHERE { WINDOW <w> { ?o sosa:hasSimpleResult ?v } FILTER(?v > 5) }`;
  const served = await serve({}, { ...ECHO_RULE, 'high.rq': high });
  const values = (subscriber) => subscriber.events.map(({ body }) => /"(\d+)"/.exec(body)[1]).join(' ');
  const live = await served.open('/streams/high/stream');
  for (const value of '617281') await served.post(value);
  await expect.poll(() => values(live)).toBe('6 7 8');
  await served.restart();
  expect(values(await served.send('GET /streams/high/long-polling?past-events-limit=2'))).toBe('7 8');
});

test('past the limits on subscribers and connections comes a refusal that names them', async () => {
  const served = await serve({ limits: { subscribers: 2, connections: 4 } });
  const [first] = [await served.open('/events/stream'), await served.open('/api/v1/live')];
  for (const way of ['sse', 'long-polling'])
    expect(await served.send(`GET /events/${way}`)).toMatchObject({
      status: 503,
      text: expect.stringContaining('limits.subscribers'),
    });
  first.socket.destroy();
  await expect.poll(async () => (await served.open('/events/sse')).status).toBe(200);

  const unfinished = () => rawRequest(served.url, 'POST /sources/in', { 'Content-Length': 9 });
  const held = [unfinished(), unfinished(), unfinished()];
  await expect.poll(async () => (await served.send('GET /health')).text).toContain('limits.connections');
  for (const { socket } of held) socket.destroy();
  await expect.poll(async () => (await served.send('GET /health')).status).toBe(200);
});
