import { expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';

test("`since` is read alike over HTTP and on the command line, in the gateway's zone", async () => {
  const config = { timezone: 'Asia/Tokyo', sources: { in: { http: true } } };
  const daemon = await startDaemon(config, { env: { TZ: 'America/Lima' } });
  const day = new Date(Date.now() - 2 * 86_400_000).toISOString().slice(0, 10);
  const midnight = Date.parse(`${day}T00:00+09:00`);
  for (const t of [-1, 0, 1]) await daemon.post('in', { time: new Date(midnight + t * 1000), t });
  const overHttp = (since) => fetch(`${daemon.url}/api/v1/history.csv?since=${since}`);

  const exported = (await daemon.run('export', '--since', day)).stdout;
  expect(exported.trim().split('\n')).toHaveLength(3);
  for (const since of [
    day,
    `${day}T00:00`,
    `${day} 00:00:00`,
    `${day}T00:00+09:00`,
    `${day}T01:00:00.000%2B10:00`,
  ])
    expect(await (await overHttp(since)).text(), since).toBe(exported);

  for (const since of [
    '2026-02-31',
    '2026-02-31T00:00Z',
    '2026-03-10T25:00',
    '2026-03-10T12:00%2B99:00',
    '2026-3',
  ])
    expect((await overHttp(since)).status, since).toBe(400);
  expect(await daemon.run('export', '--since', '2026-02-31')).toMatchObject({ status: 2 });
});
