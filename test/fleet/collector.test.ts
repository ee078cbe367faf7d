import { expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { freePort } from '../support/ports.js';
import { collectorConfig, gatewayHere, LONG, natsFor, siteOf } from './harness.js';

test("a collector mutes a worker's rule, though it has no rule of that name", async () => {
  const collector = await startDaemon(collectorConfig(`nats://127.0.0.1:${await freePort()}`));
  expect((await collector.run('mute', 'fridge-warm', '--device', 'site-07/fridge2')).status).toBe(0);
  expect((await collector.status()).mutes).toEqual([{ rule: 'fridge-warm', device: 'site-07/fridge2' }]);
});

test("what is done at a gateway reaches the collector, and changes no worker's rules or tags", async () => {
  const { url } = await natsFor();
  const worker = await gatewayHere({ fleet: { nats: url, name: 'farms', partitions: 1 } });
  const collector = await gatewayHere(collectorConfig(url));
  const site = await siteOf('north', url);
  const change = { name: 'warm', rule: { kind: 'alert', text: '{"when":"t > 8"}' }, by: 'ada' };
  expect(() => worker.gateway.changeRule(change)).toThrow('must all have the same rules');
  site.gateway.changeRule(change);
  site.send('fridge', { t: 9 });
  site.gateway.acknowledge({ rule: 'warm', by: 'ada' });
  site.gateway.set({ device: 'fridge', tag: 'limit', value: 9, by: 'ada' });

  const relayed = () =>
    collector.events.filter(({ gateway, rule }) => gateway === 'north' && rule !== 'gateway');
  await expect
    .poll(() => relayed().map(({ kind }) => kind), LONG)
    .toEqual(['defined', 'raised', 'acknowledged', 'set']);
  expect(collector.status()).toMatchObject({
    alerts: [{ acknowledged: { by: 'ada' } }],
    storedRules: [],
    settings: [],
  });
  expect(worker.status()).toMatchObject({ rules: [], fleet: { partitions: [{ rejected: 0 }] } });
  expect(worker.status().devices[0].tags).not.toHaveProperty('limit');
});
