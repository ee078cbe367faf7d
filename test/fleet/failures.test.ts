import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Engine } from '../../src/engine/engine.js';
import { loadSetup } from '../../src/daemon/setup.js';
import { MANY_GATEWAYS } from '../../src/rdf/namespaces.js';
import { startDaemon } from '../support/daemon.js';
import { hasProgram } from '../support/programs.js';
import {
  caughtUp,
  clientOf,
  collectorConfig,
  LONG,
  natsFor,
  partitionsOf,
  resultsIn,
  siteOf,
  unsteadyLink,
} from './harness.js';

const PARTITIONS = 3;

const RULES = `
# @name threshold
SELECT ?sensor ?value WHERE { ?o sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?value FILTER(?value >= 50) } ;
# @name window
SELECT ?sensor (COUNT(*) AS ?readings) (SUM(?value) AS ?sum)
FROM NAMED WINDOW <w> ON stream:farms [RANGE 2s STEP 1s]
WHERE { WINDOW <w> { ?o sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?value } } GROUP BY ?sensor`;

/** Every message of every partition, fetched one by one, in order of the log's time. */
async function wholeLog(streams) {
  const entries = [];
  for (let partition = 0; partition < PARTITIONS; partition++) {
    const name = `retegate-farms-${partition}`;
    const { state } = await streams.info(name);
    for (let seq = 1, time = 0; seq <= state.last_seq; seq++) {
      const message = await streams.getMessage(name, { seq });
      time = Math.max(time, message.time.getTime());
      entries.push({ time, events: message.subject.endsWith('.events') ? message.json() : [] });
    }
  }
  return entries.sort((a, b) => a.time - b.time);
}

/** What one plain engine derives from it, with no partitions, no restarts and a set of ids for repeats. */
function undisturbed({ config, program }, log) {
  const engine = new Engine(
    { gateway: MANY_GATEWAYS, timezone: 'UTC', seed: 'one', limits: config.limits },
    () => [],
  );
  const seen = new Set();
  engine.start(program, log[0].time);
  for (const { time: now, events } of log)
    for (const { id, gateway, device, property, value, time } of events) {
      const reading = { device: `${gateway}/${device}`, property, value, time: Date.parse(time) };
      if (seen.size < seen.add(id).size)
        engine.ingest({ source: 'farms', time: reading.time, readings: [reading] }, now);
    }
  engine.advance(log.at(-1).time + 60_000);
  return engine.takeEvents();
}

const line = (time, { rule, kind, values, message }, device) =>
  JSON.stringify([new Date(time).toISOString(), rule, kind, device, values, message]);

describe.skipIf(!hasProgram('nats-server'))('a fleet on three NATS nodes', () => {
  test(
    'loses and doubles no result when a worker, the leader, a link and the collector fail',
    { timeout: 400_000 },
    async () => {
      const nats = await natsFor(3);
      const config = {
        server: false,
        fleet: { nats: nats.url, name: 'farms', partitions: PARTITIONS, replicas: 3 },
        rules: ['rules.rq'],
        alerts: { warm: { when: 'level >= 50', for: '300ms' }, quiet: { missing: '1500ms' } },
      };
      const [first, second, collector] = await Promise.all([
        ...['one', 'two'].map((gateway) =>
          startDaemon({ gateway, ...config }, { files: { 'rules.rq': RULES } }).then(caughtUp),
        ),
        startDaemon(collectorConfig(nats.url)),
      ]);
      const link = await unsteadyLink(() => nats.nodes.find(({ child }) => !child.killed).port);
      const sites = await Promise.all([
        siteOf('north', nats.url),
        siteOf('south', nats.url),
        siteOf('remote', link.url),
      ]);

      let round = 0;
      const high = [];
      const measuring = setInterval(() => {
        round++;
        for (const site of sites)
          for (const device of ['fridge', 'freezer', 'cellar']) {
            const level = (round % 10 < 5 ? 0 : 50) + round / 1000;
            site.send(device, { level });
            if (level >= 50) high.push(level);
          }
      }, 150);
      onTestFinished(() => clearInterval(measuring));
      const collected = (rule, gateway) =>
        collector
          .events()
          .filter((event) => event.rule === rule && (gateway ?? event.gateway) === event.gateway);
      const flowsAgain = async () => {
        const [total, since] = [sites.length * 3, round / 1000];
        const fresh = () =>
          new Set(
            collected('threshold').flatMap(({ values }) => (values.value > 50 + since ? values.sensor : [])),
          );
        await expect.poll(() => fresh().size, LONG).toBe(total);
      };
      await flowsAgain();

      await first.kill();
      await flowsAgain();

      const { streams } = await clientOf(nats.url);
      const { cluster } = await streams.info('retegate-farms-0');
      await nats.nodes.find(({ name }) => name === cluster.leader).kill();
      await Promise.all([first.start(), collector.kill().then(() => collector.start())]);
      await flowsAgain();

      // Its readings arrive and the answers do not, so it will send them again.
      const repeats = async () => (await partitionsOf(second)).reduce((sum, each) => sum + each.repeats, 0);
      const [repeatsBefore, silencesBefore] = [await repeats(), collected('quiet', 'remote').length];
      link.mode = 'deaf';
      await expect.poll(() => collected('quiet', 'remote').length, LONG).toBeGreaterThan(silencesBefore);
      link.cut();
      await expect.poll(() => sites[2].status().sinks[0].up, LONG).toBe(false);
      link.mode = 'up';
      await flowsAgain();
      expect(await repeats()).toBeGreaterThan(repeatsBefore);

      clearInterval(measuring);
      await expect.poll(() => collected('threshold').length, LONG).toBeGreaterThanOrEqual(high.length);
      await expect.poll(() => sites.map((site) => site.status().sinks[0].queued), LONG).toEqual([0, 0, 0]);
      const derived = undisturbed(
        await loadSetup(join(first.folder, 'retegate.yaml')),
        await wholeLog(streams),
      );
      for (const worker of [first, second]) {
        await expect
          .poll(() => resultsIn(worker.events()).length, LONG)
          .toBeGreaterThanOrEqual(derived.length);
        await expect.poll(async () => (await worker.status()).sinks[0].queued, LONG).toBe(0);
      }
      await expect
        .poll(() => resultsIn(collector.events()).length, LONG)
        .toBeGreaterThanOrEqual(derived.length);
      await expect.poll(async () => (await collector.status()).sources[0].details.lag, LONG).toBe(0);

      const results = resultsIn(collector.events());
      expect(
        results
          .map((event) => line(event.time, event, event.device && `${event.gateway}/${event.device}`))
          .sort(),
      ).toEqual(derived.map((each) => line(each.time, each, each.device)).sort());
      expect(
        collected('threshold')
          .map(({ values }) => values.value)
          .sort(),
      ).toEqual(high.sort());
      expect(new Set(results.map(({ id }) => id)).size).toBe(results.length);
      expect(new Set(results.map(({ rule }) => rule))).toEqual(
        new Set(['threshold', 'window', 'warm', 'quiet']),
      );
    },
  );
});
