// `node bench/history/size.js LOG.csv…` stores each log, and compares how much state.db grows with the CSV and its gzip.
import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import { RETEGATE } from '../processes.js';
import { scratchFolder } from '../side.js';
import { DAY, openStore } from './store.js';

function readingsIn(file) {
  const options = {
    cwd: scratchFolder(),
    env: { ...process.env, TZ: 'UTC' },
    maxBuffer: 1e9,
    encoding: 'utf8',
  };
  const lines = execFileSync(process.execPath, [RETEGATE, 'replay', '--readings', '--json', file], options);
  return lines
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ kind }) => kind === 'reading')
    .map(({ device, property, value, unit, time }) => ({
      source: 'log',
      device,
      property,
      value,
      unit,
      time: Date.parse(time),
    }));
}

/** The bytes of the pages in use, with indexes, and of the whole file, whose free pages later readings fill. */
function sizeAfter(count, fill) {
  const folder = scratchFolder();
  const { store, add, close } = openStore(folder);
  fill(add);
  const stored = [...store.history({})].length;
  if (stored !== count) throw new Error(`${stored} readings are stored, not ${count}`);
  close();
  const database = new Sqlite(join(folder, 'state.db'));
  const pragma = (name) => database.pragma(name, { simple: true });
  const file = statSync(database.name).size;
  const used = file - pragma('freelist_count') * pragma('page_size');
  database.close();
  return { used, file };
}

const WAYS = {
  /** Each row comes by itself, within 50 ms of its time. */
  live(readings, add) {
    for (let start = 0, end = 0; start < readings.length; start = end) {
      while (readings[end]?.time === readings[start].time) end++;
      const arrival = readings[start].time + Math.floor(50 * Math.random());
      add(
        arrival,
        readings.slice(start, end).map((reading) => ({ ...reading, arrival })),
      );
    }
  },
  /** The whole log comes at once, and a day passes. */
  uploaded(readings, add) {
    const arrival = readings.at(-1).time + DAY;
    add(
      arrival,
      readings.map((reading) => ({ ...reading, arrival })),
    );
    add(arrival + DAY, []);
  },
};

const files = process.argv.slice(2);
if (files.length === 0) throw new Error('name the CSV files to store');
const empty = sizeAfter(0, () => {});
const kB = (bytes) => Number((bytes / 1000).toFixed(1));
const results = [];
let met = true;
for (const file of files) {
  const [csv, readings] = [readFileSync(file), readingsIn(resolve(file))];
  const gzip = gzipSync(csv).length;
  for (const [way, fill] of Object.entries(WAYS)) {
    const size = sizeAfter(readings.length, (add) => fill(readings, add));
    const used = size.used - empty.used;
    met &&= used <= Math.min(csv.length / 3, gzip);
    results.push({
      log: file.split('/').slice(-2).join('/'),
      way,
      readings: readings.length,
      'CSV kB': kB(csv.length),
      'gzip kB': kB(gzip),
      'used kB': kB(used),
      'file kB': kB(size.file - empty.file),
      'of CSV': Number((used / csv.length).toFixed(2)),
      'of gzip': Number((used / gzip).toFixed(2)),
    });
  }
}
console.table(results);
console.log(`At most a third of the CSV, and no more than gzip makes of it: ${met ? 'yes' : 'NO'}`);
process.exitCode = met ? 0 : 1;
