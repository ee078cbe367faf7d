import { describe, expect, it } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';
import { startMosquitto } from '../support/mosquitto.js';
import { hasProgram } from '../support/programs.js';
import { range } from '../support/store.js';
import { startUpstream } from '../support/upstream.js';

const real = true;
const refusingBad = ({ body }) => (body.includes('bad') ? 400 : 200);
const bad = (...args) => ({ ...alert(...args), message: 'bad' });
const drained = (rig) => expect.poll(() => rig.status('up').queued, { interval: 5 }).toBe(0);

it('`retegate resend` sends what was set aside before a kill', async () => {
  const upstream = await startUpstream(({ body }) =>
    body.includes('"odd"') ? [422, {}, 'no odd ones'] : 200,
  );
  const daemon = await startDaemon({
    sources: { in: { http: true } },
    alerts: { warm: { when: 't > 8' } },
    sinks: { up: { http: upstream.url, rules: ['warm'] } },
  });
  for (const device of ['odd', 'even']) await daemon.post(`in/${device}`, { t: 9 });
  await expect
    .poll(() =>
      daemon
        .events()
        .map(({ message }) => message)
        .join(),
    )
    .toContain('`retegate resend up` sends it again');
  await daemon.kill();
  upstream.answer = () => 200;
  await daemon.start();
  const [status, mistyped] = await Promise.all([daemon.run('status'), daemon.run('resend', 'upp')]);
  expect(status.stdout).toContain('1 set aside, for `retegate resend up`');
  expect(mistyped.stderr).toContain('no sink is named "upp"; did you mean "up"?');
  expect((await daemon.run('resend', 'up')).stdout).toBe('queued 1 event again for sink "up"\n');
  await expect.poll(() => upstream.events().at(-1).device).toBe('odd');
  expect((await daemon.status()).sinks).toMatchObject([{ aside: 0, setAside: [] }]);
});

describe('resend', () => {
  it('sends more than fits in one part, in order and under the same ids, also after a rename', async () => {
    const upstream = await startUpstream();
    const rig = startDelivery({ old: { http: upstream.url, headers: { Title: '{title}' } } }, { real });
    const events = await rig.emit(
      ...range(0, 30).map(() => ({
        ...alert('match'),
        message: 'x'.repeat(100_000),
        values: { title: '\n' },
      })),
    );
    await expect.poll(() => rig.status('old').aside).toBe(30);
    await rig.reload({ up: { http: upstream.url } });
    await rig.restart();
    expect(await rig.resend('up')).toEqual({ queued: 30, outdated: 0, discarded: 0 });
    await drained(rig);
    expect(upstream.events().map(({ id }) => id)).toEqual(events.map(({ id }) => id));
  });

  it('tells a phone of no alert that has since ended, unless asked for all', async () => {
    const upstream = await startUpstream(refusingBad);
    const rig = startDelivery({ up: { http: upstream.url, body: '{message}: {kind} {device}' } }, { real });
    await rig.emit(bad('raised', 'a'), bad('raised', 'b'), alert('cleared', 'a'));
    await drained(rig);
    upstream.answer = () => 200;
    expect(await rig.resend('up')).toEqual({ queued: 1, outdated: 1, discarded: 0 });
    await drained(rig);
    expect(rig.status('up')).toMatchObject({ aside: 1, setAside: [{ event: { device: 'a' } }] });
    await rig.resend('up', 'all');
    await drained(rig);
    expect(upstream.bodies().slice(1)).toEqual(['bad: raised b', 'bad: raised a']);
  });

  it.skipIf(!hasProgram('mosquitto'))('sends a relay no command that a later one has replaced', async () => {
    const broker = await startMosquitto();
    const messages = await broker.subscribe('#');
    const up = { mqtt: broker.url, rules: ['on', 'off'], body: '{rule}' };
    const rig = startDelivery({ up: { ...up, topic: '{device}/{verb}' } }, { real });
    await rig.emit(alert('match', 'fan', 'on'), alert('match', 'lamp', 'on'));
    await rig.emit({ ...alert('match', 'fan', 'off'), values: { verb: 'set' } });
    await drained(rig);
    await rig.reload({ up: { ...up, topic: '{device}/set' } });
    expect(await rig.resend('up')).toEqual({ queued: 1, outdated: 1, discarded: 0 });
    await expect
      .poll(() => messages.map(({ topic, payload }) => `${topic} ${payload}`))
      .toEqual(['fan/set off', 'lamp/set on']);
    expect(await rig.resend('up', 'discard')).toEqual({ queued: 0, outdated: 0, discarded: 1 });
    expect(rig.status('up')).toMatchObject({ aside: 0, setAside: [] });
  });

  it('sends nothing past its `expire`', async () => {
    const upstream = await startUpstream(refusingBad);
    const rig = startDelivery({ up: { http: upstream.url, expire: '1m' } }, { real });
    await rig.emit(bad('match'), alert('match'));
    await drained(rig);
    upstream.answer = () => 200;
    await rig.pass(MINUTE);
    await rig.resend('up');
    await drained(rig);
    expect([upstream.events().length, rig.status('up').expired]).toEqual([1, 1]);
  });
});

it("what is set aside stays within the outbox's cap, and gives way to what waits, with a fault", async () => {
  const upstream = await startUpstream(() => 503);
  const up = { http: `${upstream.url}/{device}`, rules: ['warm'] };
  const rig = startDelivery({ up }, { real, limits: { outbox: 10_000 } });
  for (let round = 0; round < 4; round++) {
    await rig.emit(...range(0, 50).map(() => alert('match', '..')));
    await drained(rig);
  }
  const { aside, dropped } = rig.status('up');
  expect([aside + dropped, aside > 50, aside < 100]).toEqual([200, true, true]);
  await rig.emit(...range(0, 80).map(() => alert('match')));
  await rig.restart();
  const after = rig.status('up');
  expect([after.queued, after.aside + after.dropped, after.aside < 20]).toEqual([80, 200, true]);
  expect(rig.logged.filter(({ message }) => /full outbox/.test(message))).toHaveLength(1);
});
