import { text } from 'node:stream/consumers';
import { SparqlEndpointFetcher } from 'fetch-sparql-endpoint';
import { expect, test } from 'vitest';
import { negotiate } from '../../src/server/sparql/negotiation.js';
import { startDaemon } from '../support/daemon.js';
import { serve } from '../support/server.js';

const VALUES = 'SELECT ?v WHERE { ?o sosa:hasSimpleResult ?v } ORDER BY ?v';
const FACTS = { 'site.trig': '<urn:a> <urn:p> "default" . <urn:g> { <urn:a> <urn:p> "named" }' };

const ask = (daemon, parameters, options = {}) =>
  fetch(`${daemon.url}/sparql?${new URLSearchParams(parameters)}`, options);
const csv = async (daemon, parameters) =>
  (await (await ask(daemon, parameters, { headers: { accept: 'text/csv' } })).text())
    .trim()
    .split('\r\n')
    .slice(1);

test('a real client selects, asks, constructs and updates', async () => {
  const daemon = await startDaemon({ sources: { in: { http: true } }, server: { update: true } });
  const endpoint = `${daemon.url}/sparql`;
  const byPost = new SparqlEndpointFetcher();
  await byPost.fetchUpdate(endpoint, 'INSERT DATA { <urn:a> <urn:p> "ü"@de }');
  const clients = [
    byPost,
    new SparqlEndpointFetcher({ method: 'GET' }),
    new SparqlEndpointFetcher({ directPost: true }),
  ];
  const rows = await (await clients[0].fetchBindings(endpoint, 'SELECT ?o { <urn:a> ?p ?o }')).toArray();
  expect(rows).toMatchObject([{ o: { value: 'ü', language: 'de' } }]);
  expect(await clients[1].fetchAsk(endpoint, 'ASK { ?s ?p "ü"@de }')).toBe(true);
  const graph = await (
    await clients[2].fetchTriples(endpoint, 'CONSTRUCT WHERE { <urn:a> ?p ?o }')
  ).toArray();
  expect(graph).toMatchObject([{ predicate: { value: 'urn:p' }, object: { value: 'ü' } }]);
});

test('a query sees the dataset and the history that it names, and its faults are placed', async () => {
  const daemon = await startDaemon(
    { sources: { in: { http: true } }, facts: ['site.trig'] },
    { files: FACTS },
  );
  for (const value of '12') await daemon.post('in', value);
  const query = 'SELECT ?o { <urn:a> ?p ?o }';
  expect(await csv(daemon, { query, 'default-graph-uri': 'urn:g' })).toEqual(['named']);
  expect(await csv(daemon, { query: VALUES, since: '1h' })).toEqual(['1', '2']);
  const faulty = await ask(daemon, { query: 'SELECT * {\n ?s ?p }' });
  expect([faulty.status, (await faulty.json()).error]).toEqual([
    400,
    expect.stringMatching(/^query:2:\d+: /),
  ]);
  expect((await ask(daemon, { query }, { headers: { accept: 'text/turtle' } })).status).toBe(406);
});

test.each([
  [undefined, 'json', 'turtle'],
  ['text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8', 'xml', 'turtle'],
  ['application/sparql-results+json;q=0.5, text/csv', 'csv', 'csv'],
  ['application/sparql-results+xml, application/n-triples;q=0.2', 'xml', 'ntriples'],
  ['application/ld+json, application/sparql-results+json, text/turtle;q=0.9', 'json', 'json'],
  ['text/csv; charset=utf-8; q=0.9, application/n-triples;charset=UTF-8', 'csv', 'ntriples'],
  ['text/*, text/csv;q=0', 'tsv', 'turtle'],
  ['text/tab-separated-values, */*', 'tsv', 'turtle'],
])('Accept: %s gives rows as %s and a graph as %s', (accept, rows, graph) => {
  const { formats } = negotiate(accept);
  expect([formats.find((format) => !['turtle', 'ntriples'].includes(format)), formats[0]]).toEqual([
    rows,
    graph,
  ]);
});

test('a request that breaks the protocol is refused, and so is any update unless they are on', async () => {
  const served = await serve({ limits: { message: '1kB' } });
  const update = 'INSERT DATA { <urn:a> <urn:p> 1 }';
  const post = (type, body, query = '') =>
    served.send(`POST /sparql${query}`, { 'Content-Type': type }, body);
  const form = (fields) => post('application/x-www-form-urlencoded', String(new URLSearchParams(fields)));
  const answers = [
    [400, served.send('GET /sparql')],
    [400, served.send('GET /sparql?query=ASK%7B%7D&query=ASK%7B%7D')],
    [400, served.send(`GET /sparql?update=${encodeURIComponent(update)}`)],
    [400, form({ query: 'ASK {}', update })],
    [403, form({ update })],
    [403, post('application/sparql-update', update)],
    [405, served.send('PUT /sparql?query=ASK%7B%7D', {}, '')],
    [406, served.send('GET /sparql?query=ASK%7B%7D', { Accept: 'image/png' })],
    [413, post('application/sparql-query', ' '.repeat(2000))],
    [415, post('text/plain', 'ASK {}')],
    [415, post('application/sparql-query; charset=UTF-16', 'ASK {}')],
  ];
  for (const [index, [status, answer]] of answers.entries())
    expect((await answer).status, `#${index}`).toBe(status);
  expect(served.daemon.status().counts.facts).toBe((await serve()).daemon.status().counts.facts);
});

test('an update is a tick that rules see, uses the graphs that it is given, and loads nothing', async () => {
  const served = await serve({ server: { update: true } }, { 'seen.rq': 'SELECT ?o { <urn:copy> ?p ?o }' });
  const update = (body, query = '') =>
    served.send(`POST /sparql${query}`, { 'Content-Type': 'application/sparql-update' }, body);
  await update('INSERT DATA { <urn:a> <urn:p> "default" . GRAPH <urn:g> { <urn:a> <urn:p> "named" } }');
  const copy = (using) => `INSERT { <urn:copy> <urn:p> ?o } ${using} WHERE { <urn:a> <urn:p> ?o }`;
  expect((await update(copy('USING <urn:h>'), '?using-graph-uri=urn:g')).status).toBe(400);
  expect((await update(copy(''), '?using-graph-uri=urn:g')).status).toBe(204);
  expect(served.daemon.gateway.store.eventsAfter(undefined, 9)).toMatchObject([{ values: { o: 'named' } }]);
  expect(await update(`LOAD <${served.url}/health>`)).toMatchObject({
    status: 400,
    text: expect.stringContaining('LOAD'),
  });
});

test('a query that would run for minutes is stopped, and delays no alert meanwhile', async () => {
  const numbers = Array.from({ length: 2000 }, (_, index) => `<urn:n> <urn:is> ${index} .`).join('\n');
  const config = {
    sources: { in: { http: true } },
    facts: ['numbers.ttl'],
    alerts: { warm: { when: 't > 8' } },
    limits: { query_time: '4s', rows: 1e12, query_memory: '2GB' },
  };
  const daemon = await startDaemon(config, { files: { 'numbers.ttl': numbers } });
  const hashed = `${'SHA512('.repeat(12)}STR(?a * ?b)${')'.repeat(12)}`;
  let answered = false;
  const query = `ASK { <urn:n> <urn:is> ?a, ?b FILTER(${hashed} = "") }`;
  const answer = ask(daemon, { query }).finally(() => (answered = true));

  const kinds = [];
  while (!answered) {
    kinds.push(kinds.length % 2 === 0 ? 'raised' : 'cleared');
    await daemon.post('in', { t: kinds.at(-1) === 'raised' ? 9 : 1 });
    expect(daemon.events()).toHaveLength(kinds.length);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  expect(daemon.events().map(({ kind }) => kind)).toEqual(kinds);
  expect(kinds.length).toBeGreaterThan(2);
  const { status, body } = await answer;
  expect([status, await text(body)]).toEqual([503, expect.stringContaining('limits.query_time')]);
});
