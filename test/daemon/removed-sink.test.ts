import { expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { startUpstream } from '../support/upstream.js';

test('`reload` and `status` show the queue of a removed sink, and a renamed one sends it', async () => {
  const upstream = await startUpstream(() => 503);
  const site = { sources: { in: { http: true } }, alerts: { warm: { when: 't > 8' } } };
  const daemon = await startDaemon({ ...site, sinks: { up: { http: upstream.url } } });
  await daemon.post('in', { t: 9 });

  daemon.configure(site);
  const shown = /sink "up" is no longer configured, and events still wait for it \(1\)/;
  await daemon.stop();
  expect((await daemon.run('status')).stdout).toMatch(shown);
  await daemon.start();
  expect((await daemon.run('reload')).stderr).toMatch(shown);
  expect((await daemon.run('status')).stdout).toMatch(shown);
  await daemon.stop();
  const { removedSinks } = JSON.parse((await daemon.run('status', '--json')).stdout);
  expect(removedSinks).toMatchObject([{ name: 'up', queued: 1 }]);

  upstream.answer = () => 200;
  daemon.configure({ ...site, sinks: { office: { http: upstream.url } } });
  await daemon.start();
  await expect.poll(upstream.events).toMatchObject([{ rule: 'warm', kind: 'raised' }]);
  expect((await daemon.status()).removedSinks).toEqual([]);
});
