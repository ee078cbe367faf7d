import { describe, expect, test } from 'vitest';
import { MINUTE, NOON, site, startGateway } from '../support/gateway.js';

/** Each notice and its end, with what is lacking. */
function told(rig) {
  rig.clock.pass(0);
  return rig.events
    .filter(({ reason }) => reason === 'blind')
    .map(({ kind, device, values }) => [kind, device, values?.lacking].join(' ').trim());
}

/** Sends the topics' values each minute. */
function repeat(rig, minutes, values) {
  for (let minute = 0; minute < minutes; minute++) {
    for (const [topic, value] of Object.entries(values)) rig.send(topic, value);
    rig.clock.pass(MINUTE);
  }
}

const expiring = { site: { ...site, properties: { t: { expire: '2m' } } } };

test.each([
  ['default(t, 0) > 8', 'ERR', ['fault a t']],
  ['default(t, 0) > 8', -127, ['fault a t']],
  ['default(t, 0) > limit', 4, ['fault a limit']],
  ['t > default(limit, 8)', 4, []],
  ['time(t > 8, today) > 600', 'ERR', ['fault a t']],
  ['time(t == "open", today) > 600', 'shut', []],
  ['count(t > 8, 1h) > 3', 'ERR', ['fault a t']],
  ['count(t > limit, 1h) > 3', 4, ['fault a limit']],
  ['count(t > 8 and armed, 1h) > 3', 4, []],
  ['count(t == "hot" and armed, 1h) > 3', 'hot', ['fault a armed']],
  ['count(t > default(limit, 8), 1h) > 3', 4, []],
])('%s, when %s keeps coming', async (when, value, expected) => {
  const rig = await startGateway({ alerts: { warm: { when } } });
  repeat(rig, 2, { 'a/t': 4 });
  repeat(rig, 8, { 'a/t': value });
  expect(told(rig)).toEqual(expected);
});

test('a name whose default is in force lacks nothing', async () => {
  const rig = await startGateway({ sources: expiring, alerts: { warm: { when: 'default(t, 0) > 8' } } });
  repeat(rig, 25, { 'a/t': 4, 'b/t': -127 });
  repeat(rig, 20, { 'a/t': -127, 'b/t': -127 });
  expect(told(rig)).toEqual([]);
});

describe('a group', () => {
  const states = (rig) => rig.gateway.lookout.blindAlerts().map(({ device }) => device ?? 'whole');

  test.each([
    ['fails', { 'f1/t': -127 }],
    ['stops', {}],
  ])('tells of a probe that %s, and is blind as a whole only once all have', async (_, dead) => {
    const alerts = { warm: { when: 'count(t > 8, group) >= 2', devices: 'f*' } };
    const rig = await startGateway({ alerts });
    repeat(rig, 25, { 'f1/t': 4, 'f2/t': 4, 'oven/t': 200 });
    repeat(rig, 12, { ...dead, 'f2/t': 4 });
    expect([told(rig), states(rig)]).toEqual([['fault f1 t'], ['f1']]);
    repeat(rig, 3, { ...dead, 'f2/t': -127 });
    expect(states(rig)).toEqual(['f1']);
    repeat(rig, 5, { ...dead, 'f2/t': -127 });
    expect(states(rig)).toContain('whole');
    repeat(rig, 1, { 'f1/t': 4, 'f2/t': 4 });
    expect(told(rig)).toEqual(['fault f1 t', 'fault f2 t', 'cleared f1', 'cleared f2']);
  });

  test.each([
    ['avg(t, group) > 8', { 'b/t': 4 }, []],
    ['avg(t, group) > 8', { 'b/t': 'ERR' }, ['fault a t', 'fault b t']],
    ['max(t - limit, group) > 0', { 'a/t': 4 }, ['fault a limit']],
  ])('is blind if %s is unknown, with %o', async (when, values, expected) => {
    const rig = await startGateway({ sources: expiring, alerts: { warm: { when } } });
    repeat(rig, 1, { 'a/t': 4, 'door/contact': 1 });
    repeat(rig, 8, values);
    expect(told(rig)).toEqual(expected);
  });
});

test.each([
  [[4, 4, -127, -127], ['fault a t']],
  [[-127, -127, 4, 4], []],
])('an upload of %j is judged by its newest reading', async (values, expected) => {
  const sources = { site: { ...site, topics: ['{device}'] } };
  const rig = await startGateway({ sources, alerts: { warm: { when: 't > 8' } } });
  const records = values.map((t, index) => ({ t, time: new Date(NOON - (3 - index) * 30 * MINUTE) }));
  rig.send('a', JSON.stringify(records));
  rig.clock.pass(10 * MINUTE);
  expect(told(rig)).toEqual(expected);
});
