import { expect, test } from 'vitest';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';
import { startUpstream } from '../support/upstream.js';

const said = (kind, device, rule = 'warm', more = {}) => ({
  ...alert(kind, device, rule),
  message: `${rule} ${kind} for ${device}`,
  ...more,
});
const smoke = (device = 'kitchen') => said('raised', device, 'smoke', { severity: 'critical' });
const cycles = (count, device) =>
  Array.from({ length: count }, () => [said('raised', device), said('cleared', device)]).flat();

async function chat(options = {}) {
  const upstream = await startUpstream();
  const rig = startDelivery(
    { chat: { http: upstream.url, body: '{text}', group: '1m', ...options } },
    { real: true, limits: { sink_outage: 1e9 } },
  );
  const tell = async (...events) => {
    await rig.emit(...events);
    await rig.answered();
  };
  return { upstream, rig, tell, emptied: () => rig.until(() => rig.status('chat').queued === 0) };
}

test('the first event goes at once, and those that follow go as one message when the time is up', async () => {
  const { upstream, rig, tell } = await chat();
  await tell(said('raised', 'a'));
  for (const event of [said('cleared', 'a'), said('raised', 'b'), said('raised', 'c')]) await tell(event);
  await rig.pass(MINUTE - 1000);
  await rig.answered();
  expect(upstream.requests).toHaveLength(1);
  await rig.pass(1000);
  await rig.answered();
  expect(upstream.bodies()).toEqual([
    'warm raised for a\nTue 10 Mar 12:00 UTC',
    'Open now:\n- Tue 10 Mar 12:00: warm raised for b\n- Tue 10 Mar 12:00: warm raised for c\n\nAlso:\n- Tue 10 Mar 12:00: warm cleared for a',
  ]);
  expect(rig.status('chat')).toMatchObject({ delivered: 4, queued: 0 });
  await rig.pass(MINUTE);
  await tell(said('cleared', 'b'));
  expect(upstream.bodies()).toHaveLength(3);
});

test('one critical alert does not wait for the group, but a flood of them does', async () => {
  const { upstream, tell, emptied } = await chat();
  await tell(said('raised', 'a'));
  await tell(smoke());
  expect(upstream.bodies()[1]).toContain('smoke raised for kitchen');
  for (const room of ['hall', 'store', 'office']) await tell(smoke(room));
  expect(upstream.bodies()).toHaveLength(2);
  await emptied();
  expect(upstream.bodies()).toHaveLength(3);
});

test.each([500, 503, 400])(
  'after an outage with HTTP %i, a live alarm comes before one summary of 300 stale events',
  async (status) => {
    const { upstream, rig, tell, emptied } = await chat();
    upstream.answer = () => status;
    await tell(...cycles(150, 'fridge1'));
    await rig.until(() => rig.clock.now() - Date.parse(rig.logged[0].time) >= 10 * MINUTE);
    await tell(smoke());
    upstream.answer = () => 200;
    await emptied();
    expect(upstream.bodies()).toEqual([
      'smoke raised for kitchen\nTue 10 Mar 12:10 UTC',
      '300 events:\n- Tue 10 Mar 12:00: warm raised for fridge1 [150 times since Tue 10 Mar 12:00; cleared Tue 10 Mar 12:00]',
    ]);
    expect(rig.status('chat')).toMatchObject({ delivered: 301, refused: 0 });
  },
);

test('an open alert that was acknowledged while it waited for its group says so', async () => {
  const { upstream, tell, emptied } = await chat();
  await tell(said('raised', 'a'));
  await tell(said('raised', 'b'), said('raised', 'c'), said('acknowledged', 'b'));
  await emptied();
  expect(upstream.bodies()[1]).toMatch(/raised for c\n.*raised for b \(warm acknowledged for b\)$/);
});

test('a crash while events wait for their group loses none', async () => {
  const { upstream, rig, tell, emptied } = await chat();
  await tell(said('raised', 'a'));
  await tell(said('cleared', 'a'), said('raised', 'b'));
  await rig.restart({ after: 120 * MINUTE, reboot: true });
  await emptied();
  expect(upstream.bodies().slice(1)).toEqual([
    'warm raised for b\nTue 10 Mar 12:00 UTC, 2 h before this message',
    'warm cleared for a\nTue 10 Mar 12:00 UTC, 2 h before this message',
  ]);
});

test('a crash between the open alerts and the summary neither loses the summary nor repeats the alarm', async () => {
  const { upstream, rig, tell, emptied } = await chat();
  upstream.answer = () => 503;
  await tell(...cycles(2, 'fridge1'), smoke());
  upstream.answer = ({ body }) => (body.includes('smoke') ? 200 : 503);
  await rig.until(() => upstream.taken.length === 1);
  upstream.answer = () => 200;
  await rig.restart();
  await emptied();
  expect(upstream.bodies()).toEqual([
    expect.stringMatching(/^smoke raised/),
    expect.stringMatching(/^4 events:(\n- .*warm.*){4}$/),
  ]);
});

test('alerts for which there is no room are still counted and named, the most urgent first', async () => {
  const { upstream, tell } = await chat();
  await tell(...Array.from({ length: 40 }, (_, index) => said('raised', `f${index}`)), smoke());
  const [text] = upstream.bodies();
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(1100);
  expect(text).toMatch(/^Open now:\n- .*smoke/);
  const [, more] = /\nand (\d+) more: warm \(f\d+\), /.exec(text);
  expect(text.match(/^- /gm).length + Number(more)).toBe(41);
});

test('a body with no place for the whole text makes each line, and JSON stays JSON', async () => {
  const [lines, json] = [
    await chat({ body: '{device} is {kind}' }),
    await chat({ body: { chat: 7, text: '{message}' } }),
  ];
  for (const { tell } of [lines, json]) await tell(said('raised', 'a'), said('raised', '"b"'));
  expect(lines.upstream.bodies()[0]).toMatch(/: a is raised\n.*: "b" is raised$/);
  expect(JSON.parse(json.upstream.bodies()[0])).toEqual({
    chat: 7,
    text: expect.stringMatching(/for a\n.*for "b"$/),
  });
});

test('without `group`, each event has its own message, and a stale one says so', async () => {
  const { upstream, rig, tell, emptied } = await chat({ group: undefined });
  upstream.answer = () => 503;
  await tell(...cycles(1, 'a'));
  upstream.answer = () => 200;
  await rig.restart({ after: 90 * MINUTE });
  await emptied();
  expect(upstream.bodies()).toEqual([
    'warm raised for a\nTue 10 Mar 12:00 UTC, 1 h 30 min before this message\nIt has cleared since.',
    'warm cleared for a\nTue 10 Mar 12:00 UTC, 1 h 30 min before this message',
  ]);
});
