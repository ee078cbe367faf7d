import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSetup } from '../../src/daemon/setup.js';
import { folderWith } from '../support/daemon.js';

const http = 'https://example.org';
const night = { http, during: '19:00-08:00' };

test.each([
  [{ night }, []],
  [{ night: { ...night, during: '19:00-07:30' } }, ['for a from Mon 07:30 to Mon 08:00']],
  [{ night: { ...night, during: 'Mon-Sat 19:00-08:00' } }, ['for a from Sun 19:00 to Mon 08:00']],
  [{ night: { ...night, severity: 'critical' } }, ['for a from Mon 19:00 to Tue 08:00']],
  [{ night: { ...night, devices: 'a' } }, ['for b from Mon 19:00 to Tue 08:00']],
  [{ history: { http, format: 'influx', readings: true } }, ['for a from Mon 19:00 to Tue 08:00']],
  [{ always: { http } }, []],
])('beside a sink for the day, %j leaves the gaps %j', async (others, gaps) => {
  const config = {
    timezone: 'Europe/Madrid',
    devices: { a: {}, b: {} },
    alerts: { warm: { when: 't > 8' } },
    sinks: { day: { http, during: '08:00-19:00' }, ...others },
  };
  const { warnings } = await loadSetup(join(folderWith({ 'retegate.yaml': config }), 'retegate.yaml'));
  expect(warnings).toEqual(
    gaps.map((gap) => expect.stringContaining(`alert "warm": no sink takes it ${gap},`)),
  );
});
