// A month's report on 10 series at a reading a minute, against `export` of the same rows.
// Usage: node bench/report.js [FOLDER]. FOLDER is a built copy of another version, whose `export` is then the measure.
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { launchNode } from './processes.js';
import { scratchFolder } from './side.js';

const [LEAST_RATIO, MOST_MB, ROUNDS] = [5, 200, 3];
const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const [FROM, UNTIL] = [Date.parse('2026-03-31T22:00:00Z'), Date.parse('2026-04-30T22:00:00Z')];
const SERIES = 10;
const ROWS = (SERIES * (UNTIL - FROM)) / MINUTE;

/** Makes the program print its CPU time and its peak memory as it ends. */
const USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;

/** Stores the same month by the given version's own store, and gives a way to run that version's commands on it. */
async function siteOf(root) {
  const load = (path) => import(pathToFileURL(join(root, 'dist', path)));
  const [{ defaultLimits }, { VirtualClock }, { storeLimits }, { Store }] = await Promise.all(
    ['model/limit.js', 'model/virtual-clock.js', 'store/limits.js', 'store/store.js'].map(load),
  );
  const folder = scratchFolder();
  mkdirSync(join(folder, 'state'));
  writeFileSync(join(folder, 'retegate.yaml'), 'state: state\ntimezone: Europe/Berlin\n');
  const store = new Store({
    ...{ folder: join(folder, 'state'), gateway: 'local', history: 1000 * DAY, temporary: true },
    ...{ limits: defaultLimits(storeLimits), clock: new VirtualClock(FROM) },
  });
  let seed = 1;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  for (let hour = FROM; hour < UNTIL; hour += HOUR) {
    const readings = Array.from({ length: 60 * SERIES }, (_, count) => {
      const time = hour + (count * MINUTE) / SERIES + Math.floor(random() * 20);
      const value =
        Math.round(50 + 15 * Math.sin(time / 500_000) + 4 * random() + 40 * (random() < 0.0002)) / 10;
      const device = `fridge${count % SERIES}`;
      return { source: 'site', device, property: 'temperature', value, unit: 'Cel', time, arrival: time };
    });
    store.commit({ time: hour + HOUR, state: [], events: [], readings }, () => []);
  }
  store.close();

  return async (...args) => {
    const child = launchNode(['--import', USAGE, join(root, 'dist/cli/main.js'), ...args, '-c', folder]);
    const chunks = [];
    child.stdout.removeAllListeners('data').on('data', (bytes) => chunks.push(bytes));
    const [status] = await once(child, 'close');
    if (status !== 0) throw new Error(child.output);
    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(child.output);
    return {
      text: Buffer.concat(chunks).toString(),
      cpu: (userCPUTime + systemCPUTime) / 1e6,
      mb: maxRSS / 976.5625,
    };
  };
}

const here = fileURLToPath(new URL('..', import.meta.url));
const own = await siteOf(here);
const other = process.argv[2] ? await siteOf(resolve(process.argv[2])) : own;
const between = (from, until) => [
  '--since',
  new Date(from).toISOString(),
  '--until',
  new Date(until).toISOString(),
];
const commands = {
  export: () => other('export', ...between(FROM, UNTIL)),
  'export of no rows': () => other('export', ...between(FROM - DAY, FROM - HOUR)),
  report: () => own('report', '--month', '2026-04', '--range', '2..8', '--json'),
  'report of no rows': () => own('report', '--month', '2026-02', '--range', '2..8', '--json'),
  'report as a page': () => own('report', '--month', '2026-04', '--range', '2..8', '--format', 'html'),
};
const runs = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
for (let round = 0; round < ROUNDS; round++)
  for (const [name, run] of Object.entries(commands)) runs[name].push(await run());

const exported = runs.export[0].text.split('\n').length - 2;
const reported = JSON.parse(runs.report[0].text).series.reduce((sum, { readings }) => sum + readings, 0);
if (exported !== ROWS || reported !== ROWS)
  throw new Error(`${exported} rows were exported and ${reported} reported, not ${ROWS}`);

const cpu = (name) => runs[name].map((run) => run.cpu).sort((a, b) => a - b)[ROUNDS >> 1];
const peak = (name) => Math.round(Math.max(...runs[name].map(({ mb }) => mb)));
const row = (name) => [name, { 'CPU seconds': Number(cpu(name).toFixed(2)), 'peak MB': peak(name) }];
console.table(Object.fromEntries(Object.keys(runs).map(row)));
const ratio = cpu('export') / cpu('report');
const net = (cpu('export') - cpu('export of no rows')) / (cpu('report') - cpu('report of no rows'));
const met = ratio >= LEAST_RATIO && Math.max(peak('report'), peak('report as a page')) < MOST_MB;
console.log(
  `The report is ${ratio.toFixed(1)}× as fast as export, and ${net.toFixed(1)}× without their start-up.`,
);
console.log(`${LEAST_RATIO}× as fast in under ${MOST_MB} MB: ${met ? 'yes' : 'NO'}`);
process.exitCode = met ? 0 : 1;
