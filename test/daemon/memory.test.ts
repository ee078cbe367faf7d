import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { startMosquitto } from '../support/mosquitto.js';

const heap = (megabytes) => ({ NODE_OPTIONS: `--max-old-space-size=${megabytes}` });
const smoke = { smoke: { when: 'smoke == true' } };
const site = { history: 0, sources: { in: { http: true, format: 'senml' } }, alerts: smoke, rules: 'rules' };
const PATIENT = { timeout: 60_000 };

const DAILY = `SELECT ?device (AVG(?value) AS ?mean)
FROM NAMED WINDOW <day> ON stream:in [RANGE 24h STEP 24h]
WHERE { WINDOW <day> { ?reading sosa:madeBySensor ?device ; sosa:hasSimpleResult ?value } }
GROUP BY ?device`;
const OVER = `SELECT ?device
FROM NAMED WINDOW <day> ON stream:in [RANGE 24h]
WHERE { WINDOW <day> { ?reading sosa:madeBySensor ?device ; sosa:hasSimpleResult ?value } }
GROUP BY ?device HAVING (AVG(?value) > 1e9)`;

let sent = 0;

/** Posts 5,000 readings of ten properties of one device. */
async function postReadings(daemon, device) {
  const pack = Array.from({ length: 5000 }, (_, index) => ({ n: `p${index % 10}`, v: ++sent + 0.5 }));
  expect((await daemon.post(`in/${device}`, pack)).status).toBe(200);
}

const postSmoke = (daemon, device) => daemon.post(`in/${device}`, [{ n: 'smoke', vb: true }]);
const said = (daemon, kind) => daemon.events().flatMap((event) => (event.kind === kind ? event.message : []));
const raisedFor = (daemon) =>
  daemon.events().flatMap(({ kind, device }) => (kind === 'raised' ? device : []));

describe('the memory budget', { timeout: 180_000 }, () => {
  test('long windows lose their oldest events aloud, alerts go on, and the gateway starts again', async () => {
    const files = { 'rules/daily.rq': DAILY, 'rules/over.rq': OVER };
    const daemon = await startDaemon(site, { files, env: heap(64) });
    await postSmoke(daemon, 'hall');
    // These would take more than the heap.
    for (let post = 0; post < 24; post++) await postReadings(daemon, `probe${post % 20}`);
    await postSmoke(daemon, 'attic');

    const faults = said(daemon, 'fault');
    expect(faults[0]).toMatch(
      /near its budget of 64MiB \(`memory`\)\. The largest holders are the window .*"(daily|over)"/,
    );
    expect(faults).toContainEqual(
      expect.stringMatching(/oldest events are being dropped from the window .*"over"/),
    );
    expect(new Set(faults).size).toBe(faults.length);
    const { memory, rules, alerts } = await daemon.status();
    expect(memory).toMatchObject({ budget: 64 * 2 ** 20, state: 'short' });
    expect(rules.filter(({ suspended }) => suspended)).toEqual([]);
    expect(alerts.map(({ device }) => device)).toEqual(['hall', 'attic']);
    expect(await (await fetch(`${daemon.url}/metrics`)).text()).toContain('retegate_memory_short 1');

    await daemon.kill();
    await daemon.start();
    await postSmoke(daemon, 'cellar');
    expect(raisedFor(daemon)).toEqual(['hall', 'attic', 'cellar']);

    daemon.configure({ ...site, rules: [] });
    await daemon.run('reload');
    await expect
      .poll(() => said(daemon, 'cleared'), PATIENT)
      .toEqual([expect.stringContaining('has room again')]);
  });

  test('a state that is too large for the machine starts with its newest events, and says so', async () => {
    const daemon = await startDaemon(site, { files: { 'rules/over.rq': OVER } });
    await postSmoke(daemon, 'hall');
    for (let post = 0; post < 20; post++) await postReadings(daemon, `probe${post % 20}`);
    await daemon.stop();

    daemon.env = heap(64);
    await daemon.start();
    expect(said(daemon, 'fault')[0]).toMatch(/too large .* only the newest \d+% of the window/);
    const { counts, alerts } = await daemon.status();
    expect(counts.windowEvents).toBeGreaterThan(1000);
    expect(alerts).toMatchObject([{ device: 'hall' }]);

    // The events that were left out are gone from the disk too.
    await daemon.stop();
    daemon.env = {};
    await daemon.start();
    expect((await daemon.status()).counts.windowEvents).toBeLessThanOrEqual(counts.windowEvents);
  });

  test('a rule that collects facts for ever is suspended, and the alert is not', async () => {
    const hoard = 'INSERT { ?reading <urn:was> ?value } WHERE { ?reading sosa:hasSimpleResult ?value }';
    const daemon = await startDaemon({ ...site, memory: '64MB' }, { files: { 'rules/hoard.ru': hoard } });
    const suspended = async () =>
      (await daemon.status()).rules.flatMap((rule) => (rule.suspended ? rule.name : []));
    for (let post = 0; post < 60 && (await suspended()).length === 0; post++)
      await postReadings(daemon, 'probe');
    expect(await suspended()).toEqual(['hoard']);
    expect(said(daemon, 'fault')[0]).toMatch(/budget of 64MB .* largest holders are the rule "hoard"/);
    await postSmoke(daemon, 'probe');
    expect(raisedFor(daemon)).toEqual(['probe']);
  });

  test('when devices fill it, new ones are refused and the known ones stay watched', async () => {
    const daemon = await startDaemon({ ...site, rules: [] }, { env: heap(64) });
    await daemon.post('in/hall', [{ n: 'smoke', vb: false }]);
    const pack = Array.from({ length: 200 }, (_, index) => ({
      n: `p${index}`,
      vs: `${index}`.padEnd(4000, 'x'),
    }));
    let answer;
    for (let device = 0; device < 200 && answer?.status !== 400; device++)
      answer = await daemon.post(`in/d${device}`, pack);
    expect(await answer.text()).toContain('`memory` has no room');
    expect(said(daemon, 'fault')).toContainEqual(expect.stringContaining('refuses new devices'));
    await postSmoke(daemon, 'hall');
    await postSmoke(daemon, 'attic');
    expect(raisedFor(daemon)).toEqual(['hall', 'attic']);
  });

  test('when the texts of known devices grow, long ones are refused and the gateway starts again', async () => {
    const daemon = await startDaemon({ ...site, rules: [] }, { env: heap(64) });
    const pack = (text) =>
      Array.from({ length: 100 }, (_, index) => ({ n: `p${index}`, vs: `a${index}${text}` }));
    for (const device of ['d0', 'd1']) await daemon.post(`in/${device}`, [{ n: 'smoke', vb: false }]);
    for (let device = 0; device < 30; device++) await daemon.post(`in/d${device}`, pack('ok'));
    let answer;
    for (let device = 0; device < 30 && answer?.status !== 400; device++)
      answer = await daemon.post(`in/d${device}`, pack('€'.padEnd(4000, 'x')));
    expect(await answer.text()).toContain('`memory` has no room');
    expect(said(daemon, 'fault')[0]).toMatch(/holders are the devices' latest readings .*shorter texts/);
    const { memory, devices } = await daemon.status();
    expect(memory.holders[0].bytes).toBeGreaterThan(2 * 3000 * 900);
    expect(devices[0].properties.p0.value).toHaveLength(201);
    await postSmoke(daemon, 'd0');
    await daemon.kill();
    await daemon.start();
    await postSmoke(daemon, 'd1');
    expect(raisedFor(daemon)).toEqual(['d0', 'd1']);
  });
});

describe('a message that crashes the gateway', { timeout: 120_000 }, () => {
  /** Makes the process die in the middle of any message that holds the word, as it would if its heap ran out. */
  const FATAL = `const { parse } = JSON;
    JSON.parse = (text, ...rest) => (text.includes('fatal') ? process.kill(process.pid, 'SIGKILL') : parse(text, ...rest));`;

  async function startSite(config = {}) {
    const broker = await startMosquitto();
    const sources = { site: { mqtt: broker.url, topics: ['site/{device}'], format: 'json' } };
    const env = { NODE_OPTIONS: '--require ./fatal.cjs' };
    const daemon = await startDaemon(
      { sources, alerts: smoke, server: false, ...config },
      { files: { 'fatal.cjs': FATAL }, env },
    );
    await expect.poll(() => daemon.log, PATIENT).toContain('is up');
    return { broker, daemon };
  }

  test.each([
    ['large', JSON.stringify({ fatal: 'x'.repeat(70_000) }), 2],
    ['small', '{"fatal":1}', 3],
  ])(
    'is set aside with a fault, and the alarm behind it is raised: a %s one',
    async (_size, payload, crashes) => {
      const { broker, daemon } = await startSite();
      await broker.publish('site/odd', payload);
      await broker.publish('site/hall', '{"smoke":true}');
      for (let crash = 0; crash < crashes; crash++) {
        await expect.poll(() => daemon.child.signalCode, PATIENT).toBe('SIGKILL');
        await daemon.start();
      }
      await expect.poll(() => raisedFor(daemon), PATIENT).toEqual(['hall']);
      expect(said(daemon, 'fault')).toEqual([
        expect.stringMatching(/on site\/odd has crashed the gateway twice/),
      ]);
      expect(readFileSync(join(daemon.state, 'set-aside.message'), 'utf8')).toBe(payload);
    },
  );

  test('is not one that only waited for its commit at each kill -9, and an ordinary message costs no write', async () => {
    const { broker, daemon } = await startSite({ commit: '1h' });
    const written = () => statSync(join(daemon.state, 'running.json'), { bigint: true }).mtimeNs;
    const before = written();
    const accepted = () =>
      expect.poll(async () => (await daemon.status()).sources[0].accepted, PATIENT).toBe(1);
    await broker.publish('site/hall', '{"smoke":false}');
    await accepted();
    expect(written()).toBe(before);
    for (let kill = 0; kill < 3; kill++) {
      await daemon.kill();
      await daemon.start();
      await accepted();
    }
    expect(said(daemon, 'fault')).toEqual([]);
    await daemon.stop();
    expect(existsSync(join(daemon.state, 'running.json'))).toBe(false);
  });
});
