// The child is a file of the build, so these take both sides from there.
import { appendFileSync, cpSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { deserialize, serialize } from 'node:v8';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadInChild } from '../../dist/config/load-in-child.js';
import { loadFiles } from '../../dist/config/load.js';
import { keyAt } from '../../dist/config/loaded.js';
import { pack, unpack } from '../../dist/config/parcel.js';
import { Problem } from '../../dist/model/problem.js';
import { DEFAULT_GRAPH, sameTerm, Term } from '../../dist/rdf/term.js';
import { folderWith, writeFiles } from '../support/daemon.js';

const sameKindOfTerm = (a, b) => sameTerm(a, b) && (a === DEFAULT_GRAPH) === (b === DEFAULT_GRAPH);
expect.addEqualityTesters([
  (a, b) => (a instanceof Term && b instanceof Term ? sameKindOfTerm(a, b) : undefined),
]);

const fileOf = (config, files) => join(folderWith({ 'retegate.yaml': config, ...files }), 'retegate.yaml');

test('the child gives what reading the files here gives', async () => {
  const file = fileOf(
    {
      sources: { in: { http: true, stream: 'http://example.org/in', mapping: 'map.rq', keep: 'forever' } },
      devices: { fridge: { tags: { limit: 8, text: '<like a term' } } },
      facts: 'facts.trig',
      rules: 'rules.rq',
      alerts: {
        warm: { when: 'avg(t, 5m) > limit', during: 'Mon-Fri 19:00-07:00', message: '{device} is at {t}' },
        daily: { at: 'Sat 09:00' },
      },
      sinks: { up: { http: 'http://127.0.0.1:1/{rule}', body: { text: '{message}' } } },
    },
    {
      'map.rq': 'CONSTRUCT { ?s <urn:p> [] } WHERE { ?s ?p ?o }',
      'facts.trig': '<urn:a> <urn:p> "x"@en, 1.50, 2e0, [] . <urn:g> { <urn:a> <urn:p> "y"^^<urn:type> }',
      'rules.rq': `INSERT DATA { <urn:a> <urn:q> true } ;
        DELETE { ?s <urn:q> ?o } INSERT { GRAPH <urn:g> { ?s <urn:q> ?o } } WHERE { ?s <urn:q> ?o } ;
        SELECT ?s (COUNT(*) AS ?n) WHERE { VALUES ?o { 1 UNDEF } ?s <urn:p>+|!<urn:q> ?o } GROUP BY ?s`,
    },
  );
  expect(await loadInChild(file)).toStrictEqual(await loadFiles(file));
});

test('a fault in a file is a Problem with its place', async () => {
  const file = fileOf('\ncommit: soon\n');
  const error = await loadInChild(file).catch((error) => error);
  expect(error).toBeInstanceOf(Problem);
  expect(error.at).toEqual({ file, line: 2, column: 9 });
});

test('a key is found through an alias, and one that is not written is placed at the nearest above it', async () => {
  const { outline } = await loadInChild(fileOf('devices:\n  a: &same\n    tags: { x: 1 }\n  b: *same\n'));
  expect(keyAt(outline, ['devices', 'b', 'tags', 'x'])).toMatchObject({ line: 3, column: 13 });
  expect(keyAt(outline, ['devices', 'b', 'aliases'])).toMatchObject({ line: 4, column: 3 });
});

test('where no process can be started, the files are read all the same', async () => {
  const { execPath } = process;
  onTestFinished(() => void (process.execPath = execPath));
  process.execPath = join(folderWith(), 'absent');
  expect((await loadInChild(fileOf({ gateway: 'shed' }))).config.gateway).toBe('shed');
});

test.each([
  [
    'upgraded',
    (folder) => writeFiles(folder, { 'package.json': '{ "type": "module", "version": "2.0.0" }' }),
  ],
  ['rebuilt', (folder) => appendFileSync(join(folder, 'dist/.tsbuildinfo'), ' ')],
  ['removed', (folder) => rmSync(folder, { recursive: true })],
])('files are not read by a program that has been %s since the start', async (_, change) => {
  const installed = join(folderWith(), 'retegate');
  const own = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
  for (const name of ['dist', 'package.json']) cpSync(own(name), join(installed, name), { recursive: true });
  symlinkSync(own('node_modules'), join(installed, 'node_modules'));
  const { loadInChild } = await import(join(installed, 'dist/config/load-in-child.js'));
  const file = fileOf({ gateway: 'shed' });
  expect((await loadInChild(file)).config.gateway).toBe('shed');

  change(installed);
  await expect(loadInChild(file)).rejects.toThrow(/since this gateway started; restart it/);
});

test("the child takes none of the daemon's flags for a debugger or an environment file", async () => {
  const { execArgv } = process;
  onTestFinished(() => void (process.execArgv = execArgv));
  onTestFinished(() => void vi.unstubAllEnvs());
  process.execArgv = ['--env-file', join(folderWith(), 'gone.env'), '--inspect-brk=127.0.0.1:0'];
  vi.stubEnv('NODE_OPTIONS', '--inspect-brk=127.0.0.1:0');
  const loaded = await loadInChild(fileOf({ gateway: 'shed' }), AbortSignal.timeout(20_000));
  expect(loaded.config.gateway).toBe('shed');
});

test('a parcel takes a rule of any depth', () => {
  let rule = DEFAULT_GRAPH;
  for (let depth = 0; depth < 20_000; depth++) rule = { args: [rule] };
  [rule] = unpack(deserialize(serialize(pack({ program: { rules: [rule], facts: [] } })))).program.rules;
  for (let depth = 0; depth < 20_000; depth++) [rule] = rule.args;
  expect(rule).toBe(DEFAULT_GRAPH);
});

test('a parcel refuses an object that would lose its class', () => {
  expect(() => pack({ program: { facts: [] }, config: new URL('urn:a') })).toThrow(/only maps/);
});
