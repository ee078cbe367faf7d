// `retegate export` of an hour, a day and the whole of a week's history of 10 readings a second: time and peak RSS.
import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultLimits } from '../dist/model/limit.js';
import { VirtualClock } from '../dist/model/virtual-clock.js';
import { storeLimits } from '../dist/store/limits.js';
import { Store } from '../dist/store/store.js';
import { cpuOfEndedChildren, launchNode, memoryOf, RETEGATE } from './processes.js';
import { scratchFolder } from './side.js';

const MOST_SECONDS = 5;
const [HOUR, DAY, WEEK] = [3_600_000, 86_400_000, 604_800_000];
const [INTERVAL, DEVICES] = [100, 100];
const MONDAY = Date.parse('2026-03-02T00:00:00Z');

function storeWeek(folder) {
  const limits = defaultLimits(storeLimits);
  const clock = new VirtualClock(MONDAY);
  const store = new Store({ folder, gateway: 'local', history: WEEK, limits, clock, temporary: true });
  for (let hour = MONDAY; hour < MONDAY + WEEK; hour += HOUR) {
    const readings = Array.from({ length: HOUR / INTERVAL }, (_, count) => {
      const time = hour + count * INTERVAL + Math.floor(Math.random() * 20);
      const [device, value] = [`fridge${count % DEVICES}`, Math.round(300 + 200 * Math.random()) / 100];
      return { source: 'site', device, property: 'temperature', value, unit: 'Cel', time, arrival: time };
    });
    store.commit({ time: hour + HOUR, state: [], events: [], readings }, () => []);
  }
  store.close();
}

async function measure(folder, since, span) {
  const range = ['--since', new Date(since).toISOString(), '--until', new Date(since + span).toISOString()];
  const [began, cpuBefore] = [performance.now(), cpuOfEndedChildren()];
  const child = launchNode([RETEGATE, 'export', '-c', folder, ...range]);
  let [rows, peak] = [-1, 0];
  child.stdout.removeAllListeners('data').on('data', (bytes) => {
    for (let at = -1; (at = bytes.indexOf(10, at + 1)) >= 0;) rows++;
    if (child.exitCode === null) peak = memoryOf(child.pid)?.peak ?? peak;
  });
  await once(child, 'close');
  if (rows !== span / INTERVAL) throw new Error(`${rows} rows, not ${span / INTERVAL}\n${child.output}`);
  return {
    rows,
    seconds: Number(((performance.now() - began) / 1000).toFixed(1)),
    'CPU seconds': Number((cpuOfEndedChildren() - cpuBefore).toFixed(1)),
    'peak MB': Math.round(peak),
  };
}

const folder = scratchFolder();
writeFileSync(join(folder, 'retegate.yaml'), 'state: state\n');
storeWeek(join(folder, 'state'));
console.log(`A week takes ${Math.round(statSync(join(folder, 'state/state.db')).size / 1e6)} MB on disk.`);
const hour = await measure(folder, MONDAY + 3 * DAY, HOUR);
const day = await measure(folder, MONDAY + 3 * DAY, DAY);
const week = await measure(folder, MONDAY, WEEK);
console.table({ 'an hour': hour, 'a day': day, 'the week': week });
const met = day['CPU seconds'] < MOST_SECONDS && week['peak MB'] < 1.25 * day['peak MB'];
console.log(
  `A day in under ${MOST_SECONDS} s of CPU, and a week in about the same memory: ${met ? 'yes' : 'NO'}`,
);
process.exitCode = met ? 0 : 1;
