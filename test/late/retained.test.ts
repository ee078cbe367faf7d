import { expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { MINUTE, startGateway } from '../support/gateway.js';
import { startMosquitto } from '../support/mosquitto.js';
import { hasProgram } from '../support/programs.js';

test.skipIf(!hasProgram('mosquitto'))(
  'a door that was shut during a power cut clears its alarm',
  async () => {
    const broker = await startMosquitto();
    const daemon = await startDaemon({
      server: false,
      sources: { site: { mqtt: broker.url, topics: ['{device}/{property}'] } },
      alerts: { ajar: { when: 'door' } },
    });
    const kinds = () => daemon.events().flatMap(({ rule, kind }) => (rule === 'ajar' ? kind : []));
    await expect.poll(() => daemon.log).toContain('is up');
    await broker.publish('room/door', 'ON', { retain: true });
    await expect.poll(kinds).toEqual(['raised']);
    await daemon.kill();
    // A broker queues no message of QoS 0, so only the retained one can tell.
    await broker.publish('room/door', 'OFF', { retain: true, qos: 0 });
    await daemon.start();
    await expect.poll(kinds).toEqual(['raised', 'cleared']);
  },
);

test('a retained value counts once it has changed, across a restart too, but proves no life', async () => {
  const rig = await startGateway({
    devices: { room: {} },
    alerts: { ajar: { when: 'door' }, quiet: { missing: '10m' } },
  });
  for (const value of ['ON', 'ON', 'OFF', 'ON']) {
    rig.clock.pass(2 * MINUTE);
    rig.crash();
    rig.send('room/door', value, { retained: true });
  }
  rig.clock.pass(2 * MINUTE);
  expect(rig.seen()).toEqual([
    ['ajar', 'raised', 8 * MINUTE],
    ['quiet', 'raised', 10 * MINUTE],
  ]);
});
