import { expect, it } from 'vitest';
import { folderWith, retegate, startDaemon } from '../support/daemon.js';

const FILES = {
  'a.ttl': '@prefix : <urn:x:> . :cellar :holds [ :litres 3 ] .',
  'b.trig': '<urn:x:g> { <urn:x:attic> <urn:x:holds> <box> }',
  'q.rq': '\uFEFFPREFIX : <urn:x:>\r\nSELECT ?room { GRAPH ?g { ?room :holds <box> } }',
  'bad.rq': 'SELECT *\nWHERE { ?s ?p }',
};

it('queries files with no configuration, wherever the query stands', async () => {
  const cwd = folderWith(FILES);
  const [table, json, turtle] = await Promise.all([
    retegate(['query', '--data', 'a.ttl', 'b.trig', 'SELECT ?n { ?s <urn:x:litres> ?n }'], { cwd }),
    retegate(['query', '--file', 'q.rq', '--data', 'a.ttl', '--data', 'b.trig', '--json'], { cwd }),
    retegate(['query', 'CONSTRUCT { dev:a a sosa:Sensor } {}', '--data', 'a.ttl'], { cwd }),
  ]);
  expect(table).toEqual({ status: 0, stdout: 'n\n-\n3\n', stderr: '' });
  expect(JSON.parse(json.stdout)).toEqual({
    head: { vars: ['room'] },
    results: { bindings: [{ room: { type: 'uri', value: 'urn:x:attic' } }] },
  });
  expect(turtle.stdout).toContain('\n\ndev:a a sosa:Sensor .\n');
});

it.each([
  [['--file', 'bad.rq', '--data', 'a.ttl'], 'bad.rq:2:15: expected an object'],
  [['ASK {}', '--data', 'gone.ttl'], 'cannot read gone.ttl'],
  [['ASK {}', '--data', 'a.ttl', '--format', 'turtle'], 'only the graph of a CONSTRUCT'],
  [['--data', 'a.ttl'], 'give either a query'],
])('exits with 2 for %j', async (args, message) => {
  const outcome = await retegate(['query', ...args], { cwd: folderWith(FILES) });
  expect(outcome).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
});

it('sees the workspace, and with --since each stored reading once, whether or not the daemon runs', async () => {
  const config = { gateway: 'g1', reasoning: 'rdfs', facts: ['site.ttl'], sources: { in: { http: true } } };
  const files = {
    'site.ttl':
      '<http://www.w3.org/ns/sosa/Observation> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <urn:x:Thing> .',
  };
  const daemon = await startDaemon(config, { files });
  for (const temperature of [4, 5, 5, 6]) await daemon.post('in/fridge', { temperature });
  const text =
    'SELECT (COUNT(*) AS ?n) (xsd:integer(SUM(?v)) AS ?sum) { [] a <urn:x:Thing> ; sosa:madeBySensor dev:fridge ; sosa:hasSimpleResult ?v }';
  const ask = async (...flags) =>
    (await daemon.run('query', text, '--format', 'tsv', ...flags)).stdout.split('\n')[1];
  expect(await Promise.all([ask(), ask('--since', '1h')])).toEqual(['1\t6', '4\t20']);
  await daemon.stop();
  expect(await Promise.all([ask('--since', '1h'), ask('--until', '1h')])).toEqual(['4\t20', '1\t6']);
});

it('sees the facts and devices of a gateway that has never run', async () => {
  const cwd = folderWith({
    ...FILES,
    'retegate.yaml': 'facts: [a.ttl]\ndevices: { tank: { tags: { litres: 3 } } }',
  });
  const outcome = await retegate(['query', 'SELECT ?d { ?d tag:litres ?n . ?s <urn:x:litres> ?n }'], { cwd });
  expect(outcome).toEqual({
    status: 0,
    stdout: expect.stringContaining('dev:tank'),
    stderr: expect.stringContaining('nothing is stored yet'),
  });
});
