// What the page's plot of one series costs a daemon, over a year and over a day, among 1,000 series.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cpuOfProcess, freePort, launchNode, RETEGATE, stop, until } from '../processes.js';
import { scratchFolder } from '../side.js';
import { DAY, openStore } from './store.js';

const MOST_RATIO = 3;
const [SERIES, DAYS, REQUESTS, ROUNDS] = [1000, 365, 40, 3];
/** The plotted series, with the minutes between their readings. The others have four readings a day. */
const PLOTTED = { minutely: 1, 'five-minutely': 5, 'half-hourly': 30 };
const END = Date.now();

function storeYear(folder) {
  const { add, close } = openStore(folder);
  const paces = Object.entries(PLOTTED);
  while (paces.length < SERIES) paces.push([`fridge${paces.length}`, 360]);
  // A month at a time fills the same blocks as a live gateway would, with far fewer rewrites.
  for (let since = END - DAYS * DAY; since < END; since += 30 * DAY) {
    const arrival = Math.min(END, since + 30 * DAY);
    const readings = [];
    for (const [device, minutes] of paces)
      for (let due = since; due < arrival; due += minutes * 60_000) {
        const time = due + Math.floor(Math.random() * 20);
        const value = Math.round(50 + 15 * Math.sin(due / 400_000) + 3 * Math.random()) / 10;
        readings.push({ source: 'site', device, property: 'temperature', value, unit: 'Cel', time, arrival });
      }
    add(arrival, readings);
  }
  close();
}

const [folder, port] = [scratchFolder(), await freePort()];
storeYear(join(folder, 'state'));
writeFileSync(join(folder, 'retegate.yaml'), `state: state\nserver: { listen: "127.0.0.1:${port}" }\n`);
const daemon = launchNode([RETEGATE, 'run', '-c', folder]);
await until(
  () =>
    fetch(`http://127.0.0.1:${port}/health`).then(
      ({ ok }) => ok,
      () => false,
    ),
  daemon,
);

/** In milliseconds of the daemon's CPU. */
async function costOf(device, days) {
  const query = new URLSearchParams({ device, property: 'temperature', since: `${days}d` });
  const before = cpuOfProcess(daemon.pid);
  for (let count = 0; count < REQUESTS; count++) {
    const { series } = await (await fetch(`http://127.0.0.1:${port}/api/v1/history?${query}`)).json();
    const { times } = series[0];
    if (!(times.at(-1) - times[0] > 0.9 * days * DAY)) throw new Error(`the plot of ${days} d is not whole`);
  }
  return ((cpuOfProcess(daemon.pid) - before) * 1000) / REQUESTS;
}

const results = {};
const median = (costs) => costs.sort((a, b) => a - b)[costs.length >> 1];
for (const device of Object.keys(PLOTTED)) {
  const [days, years] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    days.push(await costOf(device, 1));
    years.push(await costOf(device, DAYS));
  }
  const [day, year] = [median(days), median(years)].map((cost) => Number(cost.toFixed(1)));
  results[device] = { 'a day, CPU ms': day, 'a year, CPU ms': year, ratio: Number((year / day).toFixed(1)) };
}
await stop(daemon);
console.table(results);
const met = Object.values(results).every(({ ratio }) => ratio <= MOST_RATIO);
console.log(`A year costs at most ${MOST_RATIO} times a day: ${met ? 'yes' : 'NO'}`);
process.exitCode = met ? 0 : 1;
