// A side is one program on one workload, in a process of its own. Run alone, as for a profile, it prints its figures.
import { fork } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

function collectGarbage() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
}

/** The seconds of CPU that `work` takes on all threads, so with the compiler's and the collector's. */
export async function cpuOf(work) {
  // What making the input left behind is not the work's to collect.
  collectGarbage();
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

/** It is removed when this process ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'retegate-bench-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * Runs the workload that the command line names, as `NAME key=value…`. A workload gives `{ events, cpu, answers }`
 * and any other figures. An answer is a line that begins with the number of the event that led to it.
 */
export async function serve(workloads) {
  const [name, ...pairs] = process.argv.slice(2);
  if (!Object.hasOwn(workloads, name)) {
    console.error(
      `Name a workload (${Object.keys(workloads).join(', ')}), then any settings, as in events=1000.`,
    );
    process.exit(2);
  }
  // Leaving by `exit` ends the programs that it started, and removes its folders.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  const settings = pairs
    .map((pair) => pair.split('='))
    .map(([key, text]) => [key, isNaN(text) ? text : Number(text)]);
  const result = await workloads[name](Object.fromEntries(settings));
  if (process.send) return process.send(result, () => process.exit());
  const rate = result.cpu && Math.round(result.events / result.cpu);
  console.log(JSON.stringify({ rate, ...result, answers: result.answers?.length }));
  process.exit();
}

/** Takes the words of a command line, as in `engine friends people=50`. */
export function runSide(words) {
  const [side, ...args] = words.split(' ');
  const child = fork(new URL(`sides/${side}.js`, import.meta.url), args, { serialization: 'advanced' });
  return new Promise((resolve, reject) => {
    let result;
    child.on('message', (message) => (result = message));
    child.on('close', () =>
      result ? resolve(result) : reject(new Error(`bench/sides/${side}.js ${args.join(' ')} failed`)),
    );
  });
}
