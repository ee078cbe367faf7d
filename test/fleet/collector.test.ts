import { expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { freePort } from '../support/ports.js';
import { collectorConfig } from './harness.js';

test("a collector mutes a worker's rule, though it has no rule of that name", async () => {
  const collector = await startDaemon(collectorConfig(`nats://127.0.0.1:${await freePort()}`));
  expect((await collector.run('mute', 'fridge-warm', '--device', 'site-07/fridge2')).status).toBe(0);
  expect((await collector.status()).mutes).toEqual([{ rule: 'fridge-warm', device: 'site-07/fridge2' }]);
});
