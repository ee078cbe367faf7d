import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jsonLines, startDaemon } from '../support/daemon.js';
import { startMosquitto } from '../support/mosquitto.js';

const EX = 'http://example.org/';
const many = (make) => Array.from({ length: 8000 }, (_, index) => make(index));
/** The parser would take about a minute over this, since it copies the large context for each small one. */
const SLOW = JSON.stringify({
  '@context': Object.fromEntries(many((index) => [`t${index}`, `${EX}${index}`])),
  t0: many((index) => ({ '@context': { c: `${EX}c${index}` }, c: index })),
});
const step = (number) => JSON.stringify({ '@id': `${EX}a`, [`${EX}step`]: number });

test('no rule waits for a JSON-LD message, whose source keeps its order, as does a replay', async () => {
  const broker = await startMosquitto();
  const daemon = await startDaemon(
    {
      sources: {
        linked: { mqtt: broker.url, topics: ['linked'], format: 'json-ld' },
        alarms: { http: true },
      },
      alerts: { smoke: { when: 'smoke == true' } },
      rules: 'steps.rq',
      limits: { json_ld: '2s' },
    },
    {
      files: { 'steps.rq': `SELECT ?step WHERE { ?s <${EX}step> ?step }` },
      args: ['--record', 'input.ndjson'],
    },
  );
  const seen = (events) => events.map(({ rule, values }) => (rule === 'steps' ? values.step : rule));
  const patiently = (read) => expect.poll(read, { timeout: 30_000 });
  await patiently(() => daemon.log).toContain('\\"linked\\" is up');
  await broker.publish('linked', [step(1), SLOW, step(2), step(3)]);
  await patiently(() => seen(daemon.events())).toContain(1);
  await daemon.post('alarms/hall', { smoke: true });
  await patiently(() => seen(daemon.events())).toEqual([1, 'smoke', 2, 3]);
  expect((await daemon.status()).sources[0].reasons).toMatchObject([{ reason: 'limits.json_ld', count: 1 }]);

  await daemon.stop();
  const replayed = await daemon.run('replay', '--json', join(daemon.folder, 'input.ndjson'));
  expect(seen(jsonLines(replayed.stdout))).toEqual([1, 'smoke', 2, 3]);
}, 90_000);
