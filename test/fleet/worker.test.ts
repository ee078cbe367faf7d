import { copyFileSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith, retegate, startDaemon } from '../support/daemon.js';
import { hasProgram } from '../support/programs.js';
import {
  byId,
  caughtUp,
  clientOf,
  collectorConfig,
  gatewayHere,
  natsFor,
  partitionsOf,
  resultsIn,
  siteOf,
  startWorker,
} from './harness.js';

const workerConfig = (nats, limit, fleet = {}) => ({
  server: false,
  fleet: { nats: nats.url, name: 'farms', partitions: 2, ...fleet },
  alerts: { high: { each: 'level', when: `level > ${limit}` } },
});
const levels = (events) =>
  resultsIn(events)
    .map(({ values }) => values.level)
    .sort((a, b) => a - b);
const readings = async (worker) => (await partitionsOf(worker)).reduce((sum, each) => sum + each.readings, 0);
const DEVICES = ['a', 'b', 'c', 'd', 'e', 'f'];

describe.skipIf(!hasProgram('nats-server'))('a worker', () => {
  test("catches up from a peer's backup, and takes a change of rules at the same place", async () => {
    const nats = await natsFor();
    const config = (limit) => ({ ...workerConfig(nats, limit), rules: ['count.rq'] });
    const files = {
      'count.rq': `SELECT ?sensor (COUNT(*) AS ?n) FROM NAMED WINDOW <w> ON stream:farms [RANGE 1h]
        WHERE { WINDOW <w> { ?o sosa:madeBySensor ?sensor } } GROUP BY ?sensor`,
    };
    const [peer, site] = await Promise.all([
      startWorker({ gateway: 'peer', ...config(10) }, files),
      siteOf('north', nats.url),
    ]);
    const sendAll = async (level) => {
      const before = await readings(peer);
      for (const device of DEVICES) site.send(device, { level });
      await expect.poll(() => readings(peer)).toBe(before + DEVICES.length);
    };
    await sendAll(11);
    await expect.poll(() => peer.events().length).toBe(12);
    expect(await peer.run('backup', 'backup.db')).toMatchObject({ status: 0 });
    await sendAll(12);

    const fresh = await startDaemon({ server: false, gateway: 'other' }, { files });
    await fresh.stop();
    rmSync(fresh.state, { recursive: true });
    mkdirSync(fresh.state);
    copyFileSync(join(peer.folder, 'backup.db'), join(fresh.state, 'state.db'));
    fresh.configure({ gateway: 'other', ...config(10) });
    await fresh.start();
    await caughtUp(fresh);
    expect(await readings(fresh)).toBe(DEVICES.length);

    // One is stopped while the rules change, and its own files stay as they were.
    await fresh.kill();
    await sendAll(13);
    peer.configure({ gateway: 'peer', ...config(20) });
    expect((await peer.run('reload')).stdout).toMatch(/changed +rule high/);
    await sendAll(14);
    await fresh.start();
    await caughtUp(fresh);
    await sendAll(15);
    await sendAll(21);

    const alerts = (worker) => levels(worker.events().filter(({ rule }) => rule === 'high'));
    for (const worker of [peer, fresh])
      await expect
        .poll(() => alerts(worker))
        .toEqual([11, 12, 13, 21].flatMap((level) => DEVICES.map(() => level)));
    expect(byId(fresh.events())).toEqual(byId(peer.events()));
    expect(fresh.events().filter(({ values }) => values.n === 6)).toHaveLength(DEVICES.length);
    const { stdout } = await fresh.run('status');
    expect(stdout).toContain("the rules in force are not those of this worker's files");
    expect(stdout).toMatch(/partition 1 +up +at message \d+ +lag 0/);
  });

  test('gives the fleet the rules that were edited during its stop, even back to older ones', async () => {
    const nats = await natsFor();
    const [worker, site] = await Promise.all([
      startWorker(workerConfig(nats, 10)),
      siteOf('north', nats.url),
    ]);
    for (const limit of [20, 10]) {
      await worker.stop();
      worker.configure(workerConfig(nats, limit));
      await worker.start();
      await expect
        .poll(async () => {
          const { files, partitions } = (await worker.status()).fleet;
          return partitions.every(({ rules }) => rules === files);
        })
        .toBe(true);
      const before = await readings(worker);
      site.send('a', { level: 11 + limit / 10 });
      await expect.poll(() => readings(worker)).toBe(before + 1);
    }
    await expect.poll(() => levels(worker.events())).toEqual([12]);
  });

  test('shares the partitions with another, and a collector joins across them', async () => {
    const nats = await natsFor();
    const files = {
      'hot.rq':
        'CONSTRUCT { ?d a <urn:x:Hot> } WHERE { GRAPH rg:latest { ?d prop:level ?v } FILTER(?v > 50) }',
    };
    const across = `SELECT (COUNT(DISTINCT ?d) AS ?hot) FROM NAMED WINDOW <w> ON stream:farms [RANGE 1h]
      WHERE { WINDOW <w> { ?d a <urn:x:Hot> } } HAVING (COUNT(DISTINCT ?d) = 12)`;
    const [collector, north, south, ...workers] = await Promise.all([
      gatewayHere({ ...collectorConfig(nats.url), rules: ['across.rq'] }, { 'across.rq': across }),
      siteOf('north', nats.url, { alerts: { local: { devices: 'a', when: 'level > 1' } } }),
      siteOf('south', nats.url),
      ...[0, 1].map((own) =>
        gatewayHere(
          {
            ...workerConfig(nats, 50, { own: [own] }),
            alerts: { warm: { when: 'level > 50' } },
            rules: ['hot.rq'],
          },
          files,
        ),
      ),
    ]);
    for (const site of [north, south]) for (const device of DEVICES) site.send(device, { level: 60 });

    await expect
      .poll(() => collector.events.find(({ rule }) => rule === 'across'))
      .toMatchObject({ gateway: 'office', values: { hot: 12 } });
    await expect.poll(() => resultsIn(collector.events).length).toBe(25);
    expect(workers.map(({ events }) => events.length > 0)).toEqual([true, true]);
    expect(byId(resultsIn(collector.events))).toEqual(byId(workers.flatMap(({ events }) => events)));
    const open = collector.status().alerts.filter(({ device }) => device === 'a');
    expect(open.map(({ rule, gateway }) => `${rule} ${gateway}`).sort()).toEqual([
      'local north',
      'warm north',
      'warm south',
    ]);
  });

  test('answers the commands that look at it, and refuses those that would part it from its peers', async () => {
    const nats = await natsFor();
    const devices = { '*/a': { tags: { limit: 5 } } };
    const [worker, site] = await Promise.all([
      startWorker({ ...workerConfig(nats), devices, alerts: { warm: { when: 'level > limit' } } }),
      siteOf('north', nats.url),
    ]);
    site.send('a', { level: 9 });
    await expect.poll(() => worker.events().length).toBe(1);
    const [explained, waiting, query, update, mute] = await Promise.all([
      worker.run('explain', worker.events()[0].id, '--json'),
      worker.run('explain', 'warm'),
      worker.run(
        'query',
        'SELECT ?v WHERE { ?o sosa:madeBySensor dev:north:a ; sosa:hasSimpleResult ?v }',
        '--json',
      ),
      worker.run('update', 'INSERT DATA { <urn:a> <urn:b> <urn:c> }'),
      worker.run('mute', 'warm'),
    ]);
    expect(JSON.parse(explained.stdout)).toMatchObject({
      readings: [{ device: 'north/a', value: 9 }],
      facts: [expect.stringContaining('tag:limit')],
    });
    expect(waiting.stdout).toMatch(/north\/a: open/);
    expect(Number(JSON.parse(query.stdout).results.bindings[0].v.value)).toBe(9);
    expect(update.stderr).toContain("only input is its fleet's log");
    expect(mute).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('mute the rule at the collector'),
    });

    expect((await worker.run('tail')).stdout).toMatch(/raised +warm +north\/a /);

    await worker.stop();
    const stopped = JSON.parse((await worker.run('status', '--json')).stdout);
    expect(stopped).toMatchObject({
      running: false,
      devices: [{ name: 'north/a' }],
      alerts: [{ gateway: 'north', device: 'a' }],
    });
  });

  test('waits for a NATS that is not there yet, and a gateway that also collects sends nothing round', async () => {
    const nats = await natsFor();
    await nats.stop();
    const worker = await gatewayHere(workerConfig(nats, 0, { partitions: 1 }));
    const site = await siteOf('north', nats.url, {
      sources: { in: { http: true }, ...collectorConfig(nats.url).sources },
    });
    expect(await partitionsOf(worker)).toMatchObject([
      { state: 'down', error: expect.stringContaining('nothing listens') },
    ]);
    site.send('a', { level: 1 });
    await nats.nodes[0].start();
    const matches = ({ events }) => levels(events.filter(({ rule }) => rule === 'high'));
    await expect.poll(() => matches(site)).toEqual([1]);
    site.send('a', { level: 2 });
    await expect.poll(() => matches(worker)).toEqual([1, 2]);
  });

  test('stops reading while its results cannot leave, and so drops none', async () => {
    const nats = await natsFor();
    const [worker, site, collector] = await Promise.all([
      gatewayHere({
        ...workerConfig(nats, 0, { partitions: 1 }),
        limits: { outbox: '64kB', backoff: '200ms' },
      }).then(caughtUp),
      siteOf('north', nats.url, { limits: { batch: 20 } }),
      gatewayHere(collectorConfig(nats.url)),
    ]);
    const { streams } = await clientOf(nats.url);
    await streams.update('retegate-farms-results', { subjects: ['elsewhere'] });
    const sent = [];
    const sendSome = () => {
      for (let count = 0; count < 10; count++) site.send('a', { level: sent.push(sent.length + 1) });
    };
    await expect.poll(async () => (sendSome(), (await partitionsOf(worker))[0].state)).toBe('held');
    while (sent.length < 1000) sendSome();
    await expect.poll(() => site.status().sinks[0]).toMatchObject({ delivered: sent.length });
    await streams.update('retegate-farms-results', { subjects: ['retegate.farms.results'] });
    await expect.poll(() => levels(collector.events)).toEqual(sent);
  });

  test('stops a partition with a fault at a gap in its log, and the collector hears of it', async () => {
    const nats = await natsFor();
    const config = workerConfig(nats, 0, { partitions: 1 });
    const [worker, site, collector] = await Promise.all([
      startWorker(config),
      siteOf('north', nats.url),
      gatewayHere(collectorConfig(nats.url)),
    ]);
    const { streams } = await clientOf(nats.url);
    const logged = async () => (await streams.info('retegate-farms-0')).state.last_seq;
    await worker.stop();
    site.send('a', { level: 1 });
    await expect.poll(logged).toBe(2);
    await streams.purge('retegate-farms-0');
    site.send('a', { level: 2 });
    await expect.poll(logged).toBe(3);
    await worker.start();

    await expect
      .poll(() => collector.events.filter(({ source }) => !source))
      .toMatchObject([
        { kind: 'fault', message: expect.stringMatching(/gap in its log: messages 2 to 2 .* backup/) },
      ]);
    expect(await partitionsOf(worker)).toMatchObject([{ state: 'stopped', sequence: 1 }]);
  });

  test('will not take a stream that was made anew for the log that it was reading', async () => {
    const nats = await natsFor();
    const config = workerConfig(nats, 0, { partitions: 1 });
    const worker = await startWorker(config);
    await worker.stop();
    await (await clientOf(nats.url)).streams.delete('retegate-farms-0');
    await worker.start();
    await expect
      .poll(() => worker.events())
      .toMatchObject([{ kind: 'fault', message: expect.stringContaining('made anew') }]);
  });

  test("refuses to start with another layout than the fleet's, or replicas that there cannot be", async () => {
    const nats = await natsFor();
    const first = await gatewayHere(workerConfig(nats, 0));
    await caughtUp(first);
    const run = (fleet) =>
      retegate(['run'], { cwd: folderWith({ 'retegate.yaml': workerConfig(nats, 0, fleet) }) });
    const [layout, replicas] = await Promise.all([
      run({ partitions: 3 }),
      run({ name: 'other', replicas: 3 }),
    ]);
    expect(layout).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/retegate.yaml:\d+:1: .*has `partitions: 2` and `key: device`/),
    });
    expect(replicas).toMatchObject({ status: 2, stderr: expect.stringContaining('needs a cluster') });
  });
});
