import { describe, expect, it } from 'vitest';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';
import { idsNumbered, NOON, range } from '../support/store.js';
import { HANG_UP, startUpstream } from '../support/upstream.js';

const ids = (events) => events.map(({ id }) => id);
const from = (...devices) => devices.map((device) => alert('match', device));
const goods = (count) => from(...Array(count).fill('good'));
const notices = (rig) => rig.logged.filter(({ rule }) => rule === 'gateway');
const refusingBad =
  (answer) =>
  ({ body }) =>
    body.includes('bad') ? answer : 200;

/** A sink `up` to a real server. */
async function startSink(answer, sink = {}) {
  const upstream = await startUpstream(answer);
  const rig = startDelivery({ up: { ...sink, http: upstream.url + (sink.http ?? '') } }, { real: true });
  return { upstream, rig, status: () => rig.status('up') };
}

describe('a run of refusals', () => {
  it.each([400, 409, 413, 422, [200, {}, '{"ok":false}']].map((answer) => [answer]))(
    'with %j is an outage, after which every event arrives in order',
    async (answer) => {
      const { upstream, rig, status } = await startSink(() => answer);
      const events = await rig.emit(...goods(2002));
      // The batch is halved nine times. Then each round tries the first event, and ten probes for each second waited.
      for (const [wait, requests] of [
        [0, 20],
        [1000, 31],
        [2000, 52],
      ]) {
        await rig.pass(wait, 1);
        await rig.answered();
        expect(upstream.requests).toHaveLength(requests);
      }
      expect(status()).toMatchObject({ up: false, queued: 2002, refused: 0, aside: 0 });
      upstream.taken.length = 0;
      upstream.answer = () => 200;
      await rig.until(() => status().queued === 0);
      expect(upstream.events()).toEqual(events);
      expect(notices(rig).map(({ kind }) => kind)).toEqual(['fault', 'cleared']);
    },
  );

  it('keeps a lone alarm for as long as it lasts, and is a fault at once that gives the cause', async () => {
    const { upstream, rig, status } = await startSink(() => [200, {}, '{"ok":false,"error":"invalid_auth"}']);
    await rig.emit(alert('raised'));
    await expect
      .poll(() => notices(rig))
      .toMatchObject([{ message: expect.stringContaining('invalid_auth') }]);
    await rig.restart({ after: 60 * MINUTE });
    await expect.poll(status).toMatchObject({ up: false, queued: 1, delivered: 0 });
    upstream.answer = () => [200, {}, '{"ok":true}'];
    await rig.until(() => status().delivered === 1);
  });

  it('that ends during a probe still leaves the newest event last', async () => {
    let refusals = 1;
    const { upstream, rig, status } = await startSink(() => (refusals-- > 0 ? 400 : 200), { body: '{kind}' });
    await rig.emit(alert('raised'), alert('cleared'));
    await rig.until(() => status().queued === 0);
    expect(upstream.bodies()).toEqual(['cleared', 'raised', 'cleared']);
    expect(status()).toMatchObject({ delivered: 2, refused: 0 });
  });
});

describe('an event that a server never takes', () => {
  it.each([400, 409, 413, 414, 415, 422, 431, 302, 403, 404, 500, 502, 503, HANG_UP])(
    'is set aside when its answer is %s, and the others arrive once and in order',
    async (answer) => {
      const { upstream, rig, status } = await startSink(refusingBad(answer));
      await rig.emit(...from('good', 'good', 'bad'), ...goods(7));
      await rig.until(() => status().queued === 0);
      expect(ids(upstream.events())).toEqual(idsNumbered(0, 10).filter((id) => id !== 'e2'));
      expect(status()).toMatchObject({
        up: true,
        delivered: 9,
        aside: 1,
        setAside: [{ event: { id: 'e2' } }],
      });
      expect(notices(rig).filter(({ message }) => message.includes('retegate resend up'))).toHaveLength(1);
    },
  );

  it('is set aside when it is too long for a real server to read as a header', async () => {
    const { upstream, rig, status } = await startSink(() => 200, { http: '/?text={message}' });
    await rig.emit({ ...alert('match'), message: 'x'.repeat(20_000) }, alert('raised'));
    await rig.until(() => status().queued === 0);
    expect([ids(upstream.events()), status().aside]).toEqual([['e1'], 1]);
  });

  it('is set aside when the server never answers it', async () => {
    const { upstream, rig, status } = await startSink(refusingBad(undefined), { body: '{device}' });
    await rig.emit(...from('bad', 'good'));
    const { answer } = upstream;
    upstream.answer = (request) => answer(request) ?? void setTimeout(() => rig.clock.pass(10_000), 5);
    await rig.until(() => status().queued === 0);
    expect([upstream.bodies(), status().setAside[0].reason]).toEqual([['good'], 'no answer in time']);
  });

  it.each([409, 500])('holds up no other, though 30 in a row get %i', async (answer) => {
    const { upstream, rig, status } = await startSink(refusingBad(answer));
    await rig.emit(...from(...Array(30).fill('bad')), ...goods(100));
    await rig.until(() => status().queued === 0);
    expect(ids(upstream.events())).toEqual(idsNumbered(30, 130));
    await rig.restart();
    expect(status()).toMatchObject({ refused: 30, aside: 30 });
    expect(status().setAside.map(({ event }) => event.id)).toEqual(idsNumbered(10, 30));
  });

  it('does not make a new alarm wait for the back-off', async () => {
    const { upstream, rig, status } = await startSink(refusingBad(400));
    await rig.emit(...from('bad'));
    await expect.poll(() => status().up).toBe(false);
    const events = await rig.emit(alert('raised'));
    await expect.poll(status).toMatchObject({ up: true, queued: 0, aside: 1 });
    expect(upstream.events()).toEqual(events);
  });

  it('is not taken for granted when a server merely fails half of the time', async () => {
    let seed = 1;
    const fails = () => (seed = (seed * 48_271) % 2_147_483_647) % 2 === 0;
    const { upstream, rig, status } = await startSink(() => (fails() ? 500 : 200), { body: '{id}' });
    const events = await rig.emit(...goods(100));
    await rig.until(() => status().queued === 0);
    expect([...new Set(upstream.bodies().reverse())].reverse()).toEqual(ids(events));
  });

  it("does not keep another target's state from it, and is tried until it is taken", async () => {
    const sink = { http: '/{device}', rules: ['warm'], states: { raised: 'ON {device}', cleared: 'OFF' } };
    const { upstream, rig } = await startSink(refusingBad(400), sink);
    await rig.emit(alert('raised', 'bad'), alert('raised', 'good'));
    await rig.until(() => upstream.bodies().includes('ON good'));
    upstream.answer = () => 200;
    await rig.until(() => upstream.bodies().includes('ON bad'));
    expect(upstream.bodies()).toEqual(['ON good', 'ON bad']);
  });
});

it('a heartbeat that is refused holds up no event', async () => {
  const { upstream, rig } = await startSink(({ body }) => (body.includes('heartbeat') ? 400 : 200), {
    heartbeat: '5m',
    rules: ['warm'],
  });
  await rig.answered();
  const events = await rig.emit(alert('raised'));
  await rig.until(() => upstream.taken.length > 0);
  expect([upstream.events(), upstream.requests[0].body]).toEqual([
    events,
    expect.stringContaining('heartbeat'),
  ]);
});

describe('Retry-After', () => {
  it.each([500, 503])('with %i for one event does not hold up the others for good', async (code) => {
    const { upstream, rig, status } = await startSink(refusingBad([code, { 'retry-after': '1' }]));
    await rig.emit(...from('bad', 'good', 'good'));
    await rig.until(() => status().queued === 0);
    expect(status()).toMatchObject({ queued: 0, aside: 1 });
    expect([...new Set(ids(upstream.events()))]).toEqual(['e1', 'e2']);
  });

  it('is kept by probes too, and a server that then takes one request a minute loses nothing', async () => {
    const wait = [500, { 'retry-after': '60' }];
    const { upstream, rig, status } = await startSink(() => wait);
    const events = await rig.emit(...goods(8));
    await rig.answered();
    for (let minute = 1; minute <= 7; minute++) {
      await rig.pass(MINUTE, 4);
      await rig.answered();
      expect(upstream.requests).toHaveLength(minute + 1);
    }
    for (let minute = 0; minute < 30 && status().queued > 0; minute++) {
      let allowed = 1;
      upstream.answer = () => (allowed-- > 0 ? 200 : wait);
      await rig.pass(MINUTE, 1);
      await rig.answered();
    }
    expect(status()).toMatchObject({ queued: 0, aside: 0 });
    expect(new Set(ids(upstream.events()))).toEqual(new Set(ids(events)));
  });
});

describe("a sink's outage", () => {
  it('is a fault at limits.sink_outage, though Retry-After asks for a day', async () => {
    const { upstream, rig, status } = await startSink(() => [503, { 'retry-after': '86400' }]);
    await rig.emit(alert('raised'));
    await expect.poll(() => status().up).toBe(false);
    await rig.pass(5 * MINUTE - 1, 1);
    expect(notices(rig)).toEqual([]);
    await rig.pass(1, 1);
    expect(notices(rig)).toMatchObject([
      { kind: 'fault', message: expect.stringContaining('5 min (HTTP 503)') },
    ]);
    expect(upstream.requests).toHaveLength(1);
  });

  it('ends when its last event has expired, and the status says when the last try failed', async () => {
    const { rig, status } = await startSink(() => [503, { 'retry-after': '86400' }], { expire: '10m' });
    await rig.emit(alert('raised'));
    await expect.poll(() => status().up).toBe(false);
    await rig.pass(11 * MINUTE, 11);
    const lastFailure = { time: new Date(NOON).toISOString(), cause: 'HTTP 503' };
    expect(status()).toMatchObject({ up: true, error: undefined, lastFailure, queued: 0, expired: 1 });
    expect(notices(rig)).toMatchObject([
      { kind: 'fault' },
      { kind: 'cleared', message: expect.stringContaining(`its last try failed at ${lastFailure.time}`) },
    ]);
  });
});

it('the count of dropped events never falls, though a failed commit takes a drop back', async () => {
  let full = false;
  const disk = () => {
    if (full) throw Object.assign(new Error('full'), { code: 'SQLITE_FULL' });
  };
  const sinks = { up: { http: 'http://127.0.0.1/unused', readings: true, rules: ['warm'] } };
  const rig = startDelivery(sinks, { limits: { outbox: 1000 }, store: { disk } });
  const reading = (value) => ({ device: 'bench', property: 'n', value, time: NOON });
  rig.down = true;
  await rig.forward(...range(0, 20).map(reading));
  const { dropped } = rig.status('up');
  full = true;
  for (const value of range(20, 23)) rig.delivery.forward(reading(value));
  const before = rig.status('up').dropped;
  await rig.emit();
  expect(dropped).toBeGreaterThan(0);
  expect([before, rig.status('up').dropped]).toEqual([dropped, dropped]);
});
