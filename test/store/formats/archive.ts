/** A history that is long enough to be filed and partly thinned. Fixtures hold these readings, so never change them. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { defaultLimits } from '../../../src/model/limit.js';
import { VirtualClock } from '../../../src/model/virtual-clock.js';
import { storeLimits } from '../../../src/store/limits.js';
import { Store } from '../../../src/store/store.js';

const [START, DAY] = [Date.parse('2026-03-01T00:00:00Z'), 86_400_000];

export const ARCHIVED = Array.from({ length: 7200 }, (_, minute) => {
  const time = START + minute * 60_000;
  const reading = { source: 'site', device: 'Kühlschrank', time, arrival: time + (minute % 7) };
  const value = (((minute * minute * 7919) % 100_003) - 20_000) / 10_000;
  const temperature = { ...reading, property: 'temperature', value, unit: 'Cel' };
  const door = { ...reading, property: 'door', value: [true, 'ajar', false, 1 / 3][minute % 4] };
  return minute < 7192 ? [temperature] : [temperature, door];
}).flat();

export function makeArchive(folder) {
  const limits = { ...defaultLimits(storeLimits), history: 24_000 };
  const clock = new VirtualClock(START);
  const store = new Store({ folder, gateway: 'local', history: 365 * DAY, limits, clock });
  const commit = (time, readings) => store.commit({ time, state: [], events: [], readings }, () => []);
  commit(START + 5 * DAY, ARCHIVED);
  commit(START + 7 * DAY, []);
  while (store.behind) commit(START + 7 * DAY, []);
  store.close();
  for (const name of ['lock', 'events.ndjson']) rmSync(join(folder, name));
}
