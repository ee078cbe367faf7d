// The programs that a side starts, and what Linux says of them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const RETEGATE = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

const TICKS_IN_A_SECOND = 100;

/** The sum of two neighbouring fields of /proc/PID/stat, counted from 1 as in proc(5). */
function seconds(pid, field) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ');
  return (Number(fields[field - 3]) + Number(fields[field - 2])) / TICKS_IN_A_SECOND;
}

/** User and system seconds, on all threads. */
export const cpuOfProcess = (pid) => seconds(pid, 14);
export const cpuOfEndedChildren = () => seconds('self', 16);

/** In MB, now and at its highest; `undefined` once it has ended. */
export function memoryOf(pid) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  if (!status.includes('VmRSS')) return undefined;
  const megabytes = (name) => (Number(status.match(`${name}:\\s*(\\d+)`)[1]) * 1024) / 1e6;
  return { rss: megabytes('VmRSS'), peak: megabytes('VmHWM') };
}

/** It ends with this process at the latest. `output` gathers what it prints. */
export function launch(command, args, options = {}) {
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn(command, args, { env, stdio: ['ignore', 'pipe', 'pipe'], ...options });
  child.output = '';
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (text) => (child.output += text));
  const kill = () => child.kill('SIGKILL');
  process.prependOnceListener('exit', kill);
  child.once('exit', () => process.off('exit', kill));
  return child;
}

/** Node's own flags are passed on, so that `node --cpu-prof bench/sides/…` profiles the program too. */
export const launchNode = (args, options) =>
  launch(process.execPath, [...process.execArgv, ...args], options);

export async function stop(child) {
  child.kill();
  await once(child, 'exit');
}

/** Waits for something that `child` should bring about. */
export async function until(condition, child, seconds = 300) {
  const deadline = Date.now() + seconds * 1000;
  while (!(await condition())) {
    if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline)
      throw new Error(`gave up waiting for ${child.spawnargs.join(' ')}\n${child.output}`);
    await sleep(20);
  }
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
