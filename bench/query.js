// `retegate query` of each device's mean over 4 million stored readings: time and peak RSS. `readings=N` sets the number.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultLimits } from '../dist/model/limit.js';
import { VirtualClock } from '../dist/model/virtual-clock.js';
import { storeLimits } from '../dist/store/limits.js';
import { Store } from '../dist/store/store.js';
import { cpuOfEndedChildren, launchNode, memoryOf, RETEGATE } from './processes.js';
import { scratchFolder } from './side.js';

const MOST_MB = 200;
const READINGS = Number(/readings=(\d+)/.exec(process.argv.join(' '))?.[1] ?? 4_000_000);
const [DEVICES, MINUTE, YEAR] = [10, 60_000, 365 * 86_400_000];
const IN_A_COMMIT = 20_000;
const START = Date.parse('2025-01-01T00:00:00Z');

/** A reading a minute from each device. Returns each device's mean. */
function storeReadings(folder) {
  const limits = defaultLimits(storeLimits);
  const clock = new VirtualClock(START);
  const store = new Store({ folder, gateway: 'local', history: 3 * YEAR, limits, clock, temporary: true });
  const hundredths = new Array(DEVICES).fill(0);
  for (let first = 0; first < READINGS; first += IN_A_COMMIT) {
    const readings = Array.from({ length: Math.min(IN_A_COMMIT, READINGS - first) }, (_, index) => {
      const time = START + ((first + index) * MINUTE) / DEVICES;
      const [number, measured] = [index % DEVICES, Math.round(300 + 200 * Math.random())];
      hundredths[number] += measured;
      const reading = {
        device: `fridge${number}`,
        property: 'temperature',
        value: measured / 100,
        unit: 'Cel',
      };
      return { ...reading, source: 'site', time, arrival: time };
    });
    store.commit({ time: readings.at(-1).time, state: [], events: [], readings }, () => []);
  }
  store.close();
  return hundredths.map((sum) => sum / 100 / (READINGS / DEVICES));
}

async function measure(folder, pattern, means) {
  const text = `SELECT ?device (AVG(?v) AS ?mean) { ${pattern} ; sosa:hasSimpleResult ?v } GROUP BY ?device ORDER BY ?device`;
  const [began, cpuBefore] = [performance.now(), cpuOfEndedChildren()];
  const since = new Date(START).toISOString();
  const child = launchNode([RETEGATE, 'query', '-c', folder, '--since', since, '--format', 'csv', text]);
  let peak = 0;
  const watch = setInterval(() => {
    if (child.exitCode === null && child.signalCode === null) peak = memoryOf(child.pid)?.peak ?? peak;
  }, 10);
  await once(child, 'close');
  clearInterval(watch);
  const found = child.output.trim().split('\r\n').slice(1);
  const agrees = (row, index) => Math.abs(Number(row.split(',')[1]) - means[index]) < 1e-9;
  if (found.length !== means.length || !found.every(agrees)) throw new Error(`wrong means:\n${child.output}`);
  return {
    seconds: Number(((performance.now() - began) / 1000).toFixed(1)),
    'CPU seconds': Number((cpuOfEndedChildren() - cpuBefore).toFixed(1)),
    'peak MB': Math.round(peak),
  };
}

const folder = scratchFolder();
// A slow machine must give a figure too.
writeFileSync(join(folder, 'retegate.yaml'), 'state: state\nlimits: { query_time: 1h }\n');
const means = storeReadings(join(folder, 'state'));
const results = {
  'each device': await measure(folder, '?o sosa:madeBySensor ?device', means),
  'each device, by name': await measure(folder, '?o sosa:madeBySensor/rg:name ?device', means),
  'one device': await measure(folder, 'VALUES ?device { dev:fridge0 } ?o sosa:madeBySensor ?device', [
    means[0],
  ]),
};
console.table(results);
const met = Object.values(results).every((each) => each['peak MB'] < MOST_MB);
console.log(`The means of ${READINGS} readings in under ${MOST_MB} MB: ${met ? 'yes' : 'NO'}`);
process.exitCode = met ? 0 : 1;
