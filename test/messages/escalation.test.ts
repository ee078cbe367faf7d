import { expect, test } from 'vitest';
import { MESSAGE } from '../../src/sinks/messages/message.js';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';

const phone = (topic, more = {}) => ({ ntfy: `https://ntfy.example/${topic}`, ...more });
const critical = (device, rule = 'warm') => ({ ...alert('raised', device, rule), severity: 'critical' });
const messages = (rig, sink) => rig.sent(sink).map((event) => event[MESSAGE]);
const titles = (rig, sink) => messages(rig, sink).map(({ title }) => title);

test('a critical alarm of another alert does not wait for the group, while more devices of one alert do', async () => {
  const rig = startDelivery({ ana: phone('ana') });
  await rig.emit(critical('a'));
  await rig.emit(critical('kitchen', 'smoke'));
  for (const device of 'bcdef') await rig.emit(critical(device));
  expect(titles(rig, 'ana')).toEqual(['Critical: warm (a)', 'Critical: smoke (kitchen)']);
  await rig.pass(MINUTE);
  await rig.emit(critical('hall', 'smoke'));
  expect(titles(rig, 'ana').slice(2)).toEqual([
    '5 open: warm (b, c, d and 2 more)',
    'Critical: smoke (hall)',
  ]);
});

test.each([phone('ben'), { http: 'https://pager.example' }])(
  'an escalation to %j does not overtake the first person',
  async (ben) => {
    const rig = startDelivery({ ana: phone('ana'), ben: { ...ben, after: '12s' } });
    await rig.emit(critical('a'), alert('acknowledged', 'a'));
    await rig.emit(critical('b'));
    await rig.pass(12_000, 12);
    expect([rig.told('ana').at(-1), rig.told('ben')]).toEqual(['raised b', []]);
    await rig.pass(2000);
    expect(rig.told('ben')).toEqual(['raised b']);
  },
);

test('a flood is two messages to each person of a chain', async () => {
  const rig = startDelivery({ ana: phone('ana'), ben: phone('ben', { after: '12s' }) });
  for (let index = 0; index < 40; index++) {
    await rig.emit(critical(`f${index}`));
    await rig.pass(1000, 1);
  }
  await rig.pass(3 * MINUTE, 180);
  for (const sink of ['ana', 'ben']) expect(messages(rig, sink).map(({ count }) => count)).toEqual([1, 39]);
});

test('an escalation that is acknowledged while it waits is dropped, or once it has cleared, sent quietly', async () => {
  const rig = startDelivery({ ben: phone('ben', { after: '5s' }) });
  await rig.emit(critical('a'));
  await rig.pass(5000);
  await rig.emit(critical('b'), critical('c'), critical('d'));
  await rig.pass(5000);
  await rig.emit(...[...'bcd'].map((device) => alert('acknowledged', device)), alert('cleared', 'c'));
  await rig.pass(MINUTE);
  await rig.emit(alert('cleared', 'b'), alert('cleared', 'd'));
  await rig.pass(2 * MINUTE);
  expect(messages(rig, 'ben').slice(1)).toMatchObject([
    { title: 'Summary of 2 events: warm (c)', urgency: 'quiet' },
  ]);
});

test("a group's title leads with what is unacknowledged and severe, and names each problem", async () => {
  const rig = startDelivery({ ana: phone('ana') });
  await rig.emit(
    critical('store', 'leak'),
    alert('acknowledged', 'store', 'leak'),
    { rule: 'gateway', kind: 'fault', reason: 'blind', device: 'c' },
    ...[critical('a'), critical('b'), critical('kitchen', 'smoke')],
  );
  expect(titles(rig, 'ana')).toEqual([
    '5 open: smoke (kitchen), warm (a, b), cannot watch (c), leak (store)',
  ]);
});

test('a new sink or address is told once what is open and unacknowledged; a renamed sink and a relay are not', async () => {
  const rig = startDelivery({ ana: phone('ana', { group: false }) });
  await rig.emit(critical('a'), critical('b'), alert('acknowledged', 'b'));
  await rig.pass(10 * MINUTE);
  const dora = phone('dora', { group: false, expire: '1m' });
  const relay = { http: 'https://relay.example', body: 'ON', rules: ['warm'] };
  await rig.reload({ dora, relay });
  await rig.restart();
  expect([rig.told('dora'), rig.told('relay')]).toEqual([['raised a'], []]);
  await rig.reload({ dorothy: dora });
  expect(rig.told('dorothy')).toEqual([]);
  await rig.reload({ dorothy: phone('other', { group: false }) });
  expect(rig.told('dorothy')).toEqual(['raised a']);
});
