import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileInput, merged } from '../../src/replay/input.js';
import { replay } from '../../src/replay/player.js';
import { loadSetup } from '../../src/daemon/setup.js';
import { folderWith } from '../support/daemon.js';

const at = (seconds) => new Date(Date.parse('2026-03-10T12:00:00Z') + seconds * 1000).toISOString();
const post = (seconds, payload) => ({ at: at(seconds), source: 'in', payload });

/** Replays the files whose names begin `input`. */
async function run(config, files, options = {}) {
  const folder = folderWith({
    'retegate.yaml': { timezone: 'UTC', sources: { in: { http: true } }, ...config },
    ...files,
  });
  const setup = await loadSetup(join(folder, 'retegate.yaml'), { environment: {} });
  const names = Object.keys(files).filter((name) => name.startsWith('input'));
  const input = merged(names.map((name) => fileInput(join(folder, name), setup.config, options)));
  const result = { folder, runs: [], warnings: [] };
  const local = (text) => text.replaceAll(`${folder}/`, '');
  try {
    const warn = (text) => result.warnings.push(local(text));
    for await (const events of replay(setup, input, { ...options, warn })) result.runs.push(events);
  } catch (error) {
    result.error = local(error.message);
  }
  return { ...result, events: result.runs.flat() };
}

const alerts = { hot: { when: 't > 8' } };

test('it is repeatable, leaves no state, and --readings changes no id', async () => {
  const files = { 'input.ndjson': [post(0, 't:9'), { at: at(1), stop: true }, post(2, '{'), post(3, 't:1')] };
  const plain = await run({ alerts }, files);
  const echoed = await run({ alerts }, files, { readings: true });
  expect(echoed.events.map(({ kind }) => kind)).toEqual([
    'reading',
    'raised',
    'rejected',
    'reading',
    'cleared',
  ]);
  expect(echoed.events.filter(({ rule }) => rule)).toEqual(plain.events);
  expect(new Set(echoed.events.map(({ id }) => id)).size).toBe(5);
  expect(existsSync(join(plain.folder, 'state'))).toBe(false);
  expect(plain.warnings).toEqual([
    expect.stringMatching(/^input.ndjson:3:1: /),
    expect.stringMatching(/^1 of 3 /),
  ]);
});

test('the clock does not go back for a line that is out of order, and stops at the last line', async () => {
  const config = { alerts: { ...alerts, quiet: { missing: '1s' } } };
  const { events } = await run(config, { 'input.ndjson': [post(10, 't:1'), post(5, { t: 9 })] });
  expect(events).toMatchObject([{ kind: 'raised', time: at(10) }]);
});

test('files are merged by time', async () => {
  const table = (...seconds) => `time,t\n${seconds.map((second) => `${at(second)},${second}\n`).join('')}`;
  const files = {
    'input-a.csv': table(1, 4, 6),
    'input-b.csv': table(2, 3),
    'input.ndjson': [post(5, 't:5')],
  };
  const { events } = await run({}, files, { readings: true });
  expect(events.map(({ device, value }) => `${device} ${value}`)).toEqual([
    ...['input-a 1', 'input-b 2', 'input-b 3', 'input-a 4', 'in 5', 'input-a 6'],
  ]);
});

test("a table's rows take the settings of the source that is named", async () => {
  const sources = { in: { http: true, timezone: 'Asia/Tokyo', properties: { t: { scale: 2 } } } };
  const files = { 'input.csv': 'time,t\n2026-03-10 21:00:00,4\n' };
  const { events } = await run({ sources }, files, { readings: true, source: 'in' });
  expect(events).toMatchObject([{ time: at(0), value: 8 }]);
});

test('a mapping turns each event into other words before any rule sees it', async () => {
  const { events } = await run(
    { sources: { in: { http: true, mapping: 'map.rq' } }, rules: ['mapped.rq', 'raw.rq'] },
    {
      'map.rq': 'CONSTRUCT { ?s <x:warmth> ?v } { ?o sosa:madeBySensor ?s ; sosa:hasSimpleResult ?v }',
      'mapped.rq': 'SELECT ?v { ?s <x:warmth> ?v }',
      'raw.rq': 'SELECT ?v { ?o sosa:hasSimpleResult ?v }',
      'input.ndjson': [post(0, 't:4')],
    },
  );
  expect(events).toMatchObject([{ rule: 'mapped', values: { v: 4 } }]);
});

test('the events of a long silence come in bounded groups', async () => {
  const rules = `INSERT DATA { GRAPH rg:timers { rg:t rg:every "PT1S"^^xsd:duration } } ;
    SELECT ?due { GRAPH rg:fired { rg:t rg:due ?due } }`;
  const { runs, events } = await run(
    { rules: 'a.rq' },
    { 'a.rq': rules, 'input.ndjson': [{ at: at(0) }, { at: at(9000) }] },
  );
  expect(events).toHaveLength(9000);
  expect(Math.max(...runs.map(({ length }) => length))).toBeLessThan(5000);
});

test.each([
  ['{"at":', /this line is not JSON/],
  ['[]', /one JSON object/],
  ['{"at":"2026-03-10 12:00:01"}', /"at" must be a time with its zone/],
  [`{"at":"${at(1)}","sorce":"in"}`, /unknown key "sorce"; did you mean "source"/],
  [`{"at":"${at(1)}","stop":"yes"}`, /"stop" must be a JSON boolean/],
  [`{"at":"${at(1)}","payload":"1"}`, /needs a "source"/],
  [`{"at":"${at(1)}","source":"in","hex":"0g"}`, /hexadecimal/],
  [`{"at":"${at(1)}","source":"im","payload":"1"}`, /has no source "im"; did you mean "in"/],
  [`{"at":"${at(1)}","update":"DELETE"}`, /update:1:\d+: /],
])('the line %s is refused by its number, after the events before it', async (line, cause) => {
  const { events, error } = await run(
    { alerts },
    { 'input.ndjson': `\uFEFF${JSON.stringify(post(0, 't:9'))}\r\n\r\n${line}` },
  );
  expect(events).toHaveLength(1);
  expect(error).toMatch(/^input.ndjson:3:1: /);
  expect(error).toMatch(cause);
});
