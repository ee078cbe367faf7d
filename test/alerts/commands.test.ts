import { expect, test } from 'vitest';
import { loadSetup } from '../../src/daemon/setup.js';
import { folderWith, jsonLines, retegate, startDaemon } from '../support/daemon.js';
import { startUpstream } from '../support/upstream.js';
import { compile } from './rig.js';

const sources = { in: { http: true } };
const load = (yaml, files = {}) =>
  loadSetup(`${folderWith({ 'retegate.yaml': yaml, ...files })}/retegate.yaml`);

test('explain shows the spans and the hold behind an event; status and mute point out slips', async () => {
  const daemon = await startDaemon({
    sources,
    devices: { room: { tags: { probe: 'probe 1' } } },
    alerts: {
      total: {
        devices: 'room',
        when: 'sum(probe.level, today) >= 9 and count(probe.level, 1h) == 3',
        message: 'full',
      },
      held: { when: 'level > 2', for: '200ms' },
      slow: { when: 'level > 2', for: '1h' },
      typo: { when: 'levl > 2' },
    },
    // Noon or so, far from the midnight at which `today` starts again.
    timezone: `Etc/GMT${new Date().getUTCHours() < 12 ? '-' : '+'}${Math.abs(new Date().getUTCHours() - 12)}`,
  });
  await daemon.post('in/other', { level: 1 });
  for (const level of [2, 3, 4]) await daemon.post('in/probe%201', { level });
  await expect.poll(() => daemon.events().length).toBe(2);
  await daemon.post('in/probe%201', { level: 50 });
  const idOf = (name) => daemon.events().find(({ rule }) => rule === name).id;
  const [total, held, status, mute] = await Promise.all([
    daemon.run('explain', idOf('total')),
    daemon.run('explain', idOf('held'), '--json'),
    daemon.run('status'),
    daemon.run('mute', 'held', '--device', 'probe1'),
  ]);

  expect(total.stdout).toMatch(
    /\nsum\(probe.level, today\) = 9: 3 stored readings since .*\n +probe 1 +level +2 .*\n.* 3 .*\n.* 4 .*\n\ncount\(probe.level, 1h\) = 3: 3 /,
  );
  expect(total.stdout).not.toContain('alertState');
  const [span] = JSON.parse(held.stdout).spans;
  expect([span.text, span.readings[0].value]).toEqual(['level in the 200 ms since it began', 3]);
  expect(status.stdout).toMatch(/in [\w ]+ +slow +probe 1 +hold of 1 h\n/);
  expect(status.stdout).toContain('alert "typo": no device has a property "levl"; did you mean "level"?');
  expect(mute.stderr).toContain('no device is named "probe1"; did you mean "probe 1"?');
});

test('a failing case notes a misspelt name', async () => {
  const cwd = folderWith({
    'retegate.yaml': { sources, alerts: { warm: { when: 'temprature > 8' } } },
    'input.ndjson': [{ at: '2026-03-10T12:00:00Z', source: 'in', payload: 'temperature:9' }],
    'expected.ndjson': [{ kind: 'raised' }],
  });
  expect((await retegate(['test', '.'], { cwd })).stdout).toMatch(
    /missing .*\n +note .*did you mean "temperature"/,
  );
});

test('without alerts, their housekeeping shows no rule and writes no fact', async () => {
  const cwd = folderWith({
    'retegate.yaml': { sources, rules: ['all.rq'] },
    'all.rq': 'SELECT ?p { GRAPH ?g { ?s ?p ?o } }',
    'input.ndjson': [{ at: '2026-03-10T12:00:00Z' }, { at: '2026-03-10T13:00:00Z', stepped: true }],
  });
  const [replayed, status] = await Promise.all([
    retegate(['replay', '--json', 'input.ndjson'], { cwd }),
    retegate(['status', '--json'], { cwd }),
  ]);
  expect(jsonLines(replayed.stdout).map(({ values }) => values.p)).toEqual(['urn:retegate:steppedBy']);
  expect(JSON.parse(status.stdout).rules).toMatchObject([{ name: 'all' }]);
});

test.each([
  ['alerts:\n  warm: { when: avg(t, 5m) > 8 }', /:2:24: .*put the whole expression in quotes/],
  ['alerts:\n  warm: t > 8', /:2:9: .*as in \{ when: /],
  ['alerts:\n  warm: { if: t > 8 }', /:2:11: .*the keys here are/],
  [
    'sources:\n  in:\n    http: true\n    properties:\n      c: { compute: A }\n      A: { compute: b }\ndevices:\n  d:\n    properties:\n      b: { compute: a + 1 }',
    /:10:12: property "a" is computed from itself \(a from b from a\)/,
  ],
])('%j is refused at its place', async (yaml, message) => {
  await expect(load(yaml)).rejects.toThrow(message);
});

test('an alert beside its own copy is refused', async () => {
  const alerts = { warm: { when: 't > 8' } };
  await expect(
    load({ alerts, rules: ['warm.rq'] }, { 'warm.rq': compile(alerts).alerts[0].text }),
  ).rejects.toThrow(/warm\.rq:\d+:1: .*take the alert out of `alerts:`/);
});

test("a misspelt name in a sink's template is warned of", async () => {
  const sinks = { phone: { http: 'http://localhost/{device}', body: '{mesage} {temperature} {other}' } };
  const { warnings } = await load({ alerts: { warm: { when: 'temperature > 8' } }, sinks });
  expect(warnings).toEqual([expect.stringContaining('{mesage}; did you mean "message"?')]);
});

test('a heater goes off while its probe is loose, and status and explain say why', async () => {
  const [heater, cooler] = [await startUpstream(), await startUpstream()];
  const states = { raised: 'on', cleared: 'off' };
  const daemon = await startDaemon({
    sources,
    grace: '1s',
    alerts: { cold: { when: 'temperature < 5' } },
    sinks: {
      heater: { http: heater.url, rules: 'cold', states },
      cooler: { http: cooler.url, rules: 'cold', states: { ...states, blind: 'hold' } },
    },
  });
  const shown = () => expect.poll(() => [heater, cooler].map(({ bodies }) => bodies().at(-1)));
  await daemon.post('in/bench', { temperature: 2 });
  await shown().toEqual(['on', 'on']);
  await daemon.post('in/bench', { temperature: -127 });
  await shown().toEqual(['off', 'hold']);

  await daemon.kill();
  const [status, explained] = await Promise.all([daemon.run('status'), daemon.run('explain', 'cold')]);
  expect(status.stdout).toMatch(/Blind alerts\n +cold +bench +for .*loose wire.*\n.*Check bench itself/);
  expect(explained.stdout).toMatch(/blind for bench since .*: temperature gives no usable reading/);
  await daemon.start();
  await daemon.post('in/bench', { temperature: 2 });
  await shown().toEqual(['on', 'on']);
});
