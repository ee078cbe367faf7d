import { describe, expect, it } from 'vitest';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';
import { freePort } from '../support/ports.js';
import { idsNumbered, NOON, range } from '../support/store.js';
import { startUpstream } from '../support/upstream.js';

const real = true;
const matches = (count) => range(0, count).map(() => alert('match'));
const ids = (events) => events.map(({ id }) => id);
const drained = (rig, sink = 'up') => expect.poll(() => rig.status(sink).queued).toBe(0);

/** Waits until the sender has seen its `count`th try fail, and has set its timer. */
async function failedTries(rig, upstream, count) {
  await expect.poll(() => upstream.requests.length).toBe(count);
  await expect.poll(() => rig.status('up').error).toBeDefined();
}

describe('an HTTP sink', () => {
  it('posts the events as JSON arrays, in order and in batches', async () => {
    const upstream = await startUpstream();
    const up = { http: `${upstream.url}/events?site=1`, headers: { Authorization: 'Bearer secret' } };
    const rig = startDelivery({ up }, { real, limits: { batch: 10 } });
    const events = await rig.emit(...matches(25));
    await drained(rig);
    expect(upstream.events()).toEqual(events);
    expect(upstream.requests).toHaveLength(3);
    expect(upstream.requests[0]).toMatchObject({
      method: 'POST',
      url: '/events?site=1',
      headers: { authorization: 'Bearer secret', 'content-type': 'application/json' },
    });
  });

  it('that is down at the start holds up neither the commits nor another sink', async () => {
    const [port, other, silent] = [
      await freePort(),
      await startUpstream(),
      await startUpstream(() => undefined),
    ];
    const sinks = {
      up: { http: `http://127.0.0.1:${port}` },
      hung: { http: silent.url },
      other: { http: other.url },
    };
    const rig = startDelivery(sinks, { real });
    await rig.emit(...matches(3));
    await drained(rig, 'other');
    await expect
      .poll(() => rig.status('up'))
      .toMatchObject({ up: false, queued: 3, error: expect.stringMatching(/ECONNREFUSED/) });
    const upstream = await startUpstream(undefined, port);
    await rig.pass(1000);
    await drained(rig);
    expect(ids(upstream.events())).toEqual(idsNumbered(0, 3));
  });

  it.each([400, 413, 422])(
    'sets aside the one event that gets %i, and delivers the other nine',
    async (status) => {
      const upstream = await startUpstream(({ body }) => (body.includes('"e2"') ? status : 200));
      const other = await startUpstream();
      const rig = startDelivery(
        { up: { http: upstream.url }, other: { http: other.url, rules: ['gateway'] } },
        { real },
      );
      await rig.emit(...matches(10));
      await drained(rig);
      expect(ids(upstream.events())).toEqual(idsNumbered(0, 10).filter((id) => id !== 'e2'));
      expect(rig.status('up')).toMatchObject({
        refused: 1,
        setAside: [{ event: { id: 'e2' }, reason: `HTTP ${status}` }],
      });
      await expect.poll(other.events).toMatchObject([{ kind: 'fault', values: { sink: 'up' } }]);
    },
  );

  it('finds the size of batch that a server takes, and loses nothing', async () => {
    const upstream = await startUpstream(({ body }) => (body.length > 5000 ? 413 : 200));
    const rig = startDelivery({ up: { http: upstream.url } }, { real });
    await rig.emit(...matches(1000));
    await drained(rig);
    expect(ids(upstream.events())).toEqual(idsNumbered(0, 1000));
    expect(upstream.requests.length).toBeLessThan(60);
  });

  it.each([301, 307, 401, 403, 404, 429, 500, 503])(
    'holds its queue at %i, and tries the same ids',
    async (status) => {
      const upstream = await startUpstream(() => [status, { location: '/elsewhere' }]);
      const rig = startDelivery({ up: { http: upstream.url } }, { real });
      await rig.emit(...matches(2));
      await failedTries(rig, upstream, 1);
      upstream.answer = () => 204;
      await rig.pass(1000);
      await drained(rig);
      expect(upstream.requests.map(({ url, body }) => [url, ...ids(JSON.parse(body))])).toEqual([
        ['/', 'e0', 'e1'],
        ['/', 'e0', 'e1'],
      ]);
    },
  );

  it.each(['120', new Date(NOON + 2 * MINUTE).toUTCString()])('waits for Retry-After: %s', async (when) => {
    const upstream = await startUpstream(() => [429, { 'retry-after': when }]);
    const rig = startDelivery({ up: { http: upstream.url } }, { real });
    await rig.emit(...matches(1));
    await failedTries(rig, upstream, 1);
    upstream.answer = () => 200;
    await rig.pass(2 * MINUTE - 1000, 50);
    await rig.emit(...matches(1));
    await rig.pass(1001);
    await drained(rig);
    expect(upstream.requests.map(({ body }) => ids(JSON.parse(body)))).toEqual([['e0'], ['e0', 'e1']]);
  });

  it('waits for a day at most, whatever Retry-After asks', async () => {
    const upstream = await startUpstream(() => [503, { 'retry-after': '31536000' }]);
    const rig = startDelivery({ up: { http: upstream.url } }, { real });
    await rig.emit(...matches(1));
    await failedTries(rig, upstream, 1);
    upstream.answer = () => 200;
    await rig.pass(1440 * MINUTE);
    await expect.poll(() => ids(upstream.events())).toEqual(['e0']);
  });

  it('gives up on a request that gets no answer, and tries again', async () => {
    const upstream = await startUpstream(() => undefined);
    const rig = startDelivery({ up: { http: upstream.url } }, { real });
    await rig.emit(...matches(1));
    await expect.poll(() => upstream.requests.length).toBe(1);
    upstream.answer = () => 200;
    await rig.pass(10_000);
    expect(rig.status('up').error).toBe('no answer in time');
    await rig.pass(1000);
    await expect.poll(() => ids(upstream.events())).toEqual(['e0']);
  });

  it('keeps every alert within its cap through a long outage and a restart, and counts the drops', async () => {
    const [upstream, other] = [await startUpstream(() => 503), await startUpstream()];
    const sinks = {
      up: { http: upstream.url, readings: true },
      other: { http: other.url, rules: ['gateway'] },
    };
    const rig = startDelivery(sinks, { real, limits: { outbox: 1_000_000 } });
    for (const round of range(0, 20)) {
      await rig.emit(alert('match', `fridge${round}`));
      await rig.forward(
        ...range(0, 1000).map((n) => ({ device: 'bench', property: 'n', value: round * 1000 + n })),
      );
      expect(rig.status('up').bytes).toBeLessThanOrEqual(1_000_000);
      if (round !== 12) continue;
      await drained(rig, 'other');
      await rig.restart();
    }
    upstream.answer = () => 200;
    await rig.restart();
    await drained(rig);
    const of = (kind) => upstream.events().filter((event) => event.kind === kind);
    expect(of('match').map(({ device }) => device)).toEqual(range(0, 20).map((round) => `fridge${round}`));
    expect(of('reading').map(({ value }) => value)).toEqual(range(rig.status('up').dropped, 20_000));
    expect(of('fault')).toEqual([]);
    await expect.poll(() => other.events().map(({ kind }) => kind)).toEqual(['fault', 'cleared']);
    expect(other.events()[0].message).toMatch(/"up" has a full outbox \(limits\.outbox\)/);
  });

  it('takes a corrected URL at a reload without waiting for its back-off', async () => {
    const upstream = await startUpstream(({ url }) => (url === '/right' ? 200 : 404));
    const rig = startDelivery({ up: { http: `${upstream.url}/wrong` } }, { real });
    await rig.emit(...matches(1));
    await failedTries(rig, upstream, 1);
    await rig.reload({ up: { http: `${upstream.url}/right` } });
    await expect.poll(() => ids(upstream.events())).toEqual(['e0']);
  });
});

describe('back-off', () => {
  const sinks = { up: { http: 'http://127.0.0.1/unused' } };

  it('doubles from a second up to its limit, and begins afresh at a start', async () => {
    const rig = startDelivery(sinks);
    const tries = [];
    Object.defineProperty(rig, 'down', { get: () => tries.push((rig.clock.now() - NOON) / 1000) });
    await rig.emit(alert('match'));
    await rig.pass(100_000, 100);
    await rig.restart();
    await rig.pass(3000, 3);
    expect(tries).toEqual([0, 1, 3, 7, 15, 31, 61, 91, 101, 102, 104]);
  });

  it('that lasts is one fault, also across a restart, which ends with a cleared', async () => {
    const rig = startDelivery(sinks);
    rig.down = true;
    await rig.emit(alert('match'));
    await rig.pass(4 * MINUTE, 40);
    expect(rig.logged).toHaveLength(1);
    await rig.pass(4 * MINUTE, 40);
    await rig.restart();
    await rig.pass(8 * MINUTE, 40);
    rig.down = false;
    await rig.pass(MINUTE);
    expect(rig.logged.map(({ kind }) => kind)).toEqual(['match', 'fault', 'cleared']);
    expect(rig.told('up')).toEqual(['match fridge1']);
    expect(rig.warnings.length).toBeLessThanOrEqual(17);
  });
});

describe('an HTTP template', () => {
  async function requestsFor(sink, ...events) {
    const upstream = await startUpstream();
    const tags = { fridge1: { room: 'Küche' } };
    const rig = startDelivery({ up: { ...sink, http: upstream.url + (sink.http ?? '') } }, { real, tags });
    await rig.emit(...events);
    await drained(rig);
    return Object.assign(upstream.requests, {
      setAside: rig.status('up').setAside.map(({ reason }) => reason),
    });
  }

  it('makes one request for each event, with its id', async () => {
    const sink = { body: '{message}', method: 'PUT', headers: { Title: '{room}: {rule}', Priority: 5 } };
    const [first, second] = await requestsFor(
      sink,
      { ...alert('raised'), message: '9 °C {rule}' },
      { ...alert('match'), values: { n: 1 } },
    );
    expect(first).toMatchObject({
      method: 'PUT',
      body: '9 °C {rule}',
      headers: { 'idempotency-key': 'e0', priority: '5' },
    });
    expect(Buffer.from(first.headers.title, 'latin1').toString()).toBe('Küche: warm');
    expect(second.body).toBe('warm match fridge1 n=1');
  });

  it("keeps a device's name as text in a path, a query and a JSON body", async () => {
    const device = 'a/../b?c=d&e#"f\\ ü';
    const sink = { http: '/d/{device}/set?who={device}', body: { text: '{device}!', t: '{t}', none: '{x}' } };
    const [{ url, body, headers }] = await requestsFor(sink, {
      ...alert('match', device),
      values: { t: 9.5 },
    });
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
    expect(pathname.split('/').map(decodeURIComponent)).toEqual(['', 'd', device, 'set']);
    expect([...searchParams]).toEqual([['who', device]]);
    expect([JSON.parse(body), headers['content-type']]).toEqual([
      { text: `${device}!`, t: 9.5, none: null },
      'application/json',
    ]);
  });

  it('escapes for a form or for XML if the content type says so', async () => {
    const typed = (type, body) =>
      requestsFor({ body, headers: { 'Content-Type': type } }, alert('match', '<a&b=c>'));
    expect((await typed('application/x-www-form-urlencoded', 'who={device}'))[0].body).toBe(
      'who=%3Ca%26b%3Dc%3E',
    );
    expect((await typed('application/xml', '<d>{device}</d>'))[0].body).toBe('<d>&#60;a&#38;b=c&#62;</d>');
  });

  it('sets aside an event that cannot be escaped, and goes on', async () => {
    const sink = { http: '/d/{device}', headers: { Title: '{device}' } };
    const requests = await requestsFor(
      sink,
      ...['..', 'a\r\nX-Evil: 1', 'fine'].map((name) => alert('match', name)),
    );
    expect(requests.map(({ url }) => url)).toEqual(['/d/fine']);
    expect(requests.setAside).toEqual([
      expect.stringMatching(/URL's path/),
      expect.stringMatching(/into a header/),
    ]);
  });
});
