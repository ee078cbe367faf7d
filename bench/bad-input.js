// What each kind of bad input costs a daemon: the time until the good reading behind it is handled, and its peak RSS.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { callDaemon } from '../dist/host/control-socket.js';
import { cpuOfProcess, freePort, launchNode, memoryOf, RETEGATE, stop, until } from './processes.js';
import { scratchFolder } from './side.js';

const MOST_RSS = 200;
const GOOD = '{"device":"fridge","temperature":9}';
const names = (from, count) => Array.from({ length: count }, (_, n) => `{"device":"d${from + n}","t":1}`);

/** Each gives its messages: for the serial port, or for one POST each. */
const CASES = {
  'a 16 MB line': ['serial', () => ['1'.repeat(16_000_000)]],
  'a 64 MB POST': ['http', () => [Buffer.alloc(64_000_000, '1')]],
  'JSON 20,000 deep': ['http', () => [`${'{"a":'.repeat(20_000)}1${'}'.repeat(20_000)}`]],
  'a million device names, one a line': ['serial', () => names(0, 1_000_000)],
  'a million device names, in 200 POSTs': [
    'http',
    () => Array.from({ length: 200 }, (_, post) => `[${names(post * 5000, 5000)}]`),
  ],
};

async function measure(source, messages) {
  const folder = scratchFolder();
  const [port, tty, state] = [await freePort(), join(folder, 'tty'), join(folder, 'state')];
  const socat = spawn('socat', [`pty,raw,echo=0,link=${tty}`, 'STDIO'], {
    stdio: ['pipe', 'ignore', 'inherit'],
  });
  const config = {
    state,
    sources: { serial: { serial: tty }, http: { http: true } },
    devices: { fridge: {} },
    alerts: { warm: { devices: 'fridge', when: 'temperature > 8' } },
    server: { listen: `127.0.0.1:${port}` },
  };
  writeFileSync(join(folder, 'retegate.yaml'), JSON.stringify(config));
  await until(() => existsSync(tty), socat);
  const daemon = launchNode([RETEGATE, 'run', '-c', folder]);
  await until(() => daemon.output.includes(' is up'), daemon);

  const [began, cpuBefore, idle] = [performance.now(), cpuOfProcess(daemon.pid), memoryOf(daemon.pid).rss];
  if (source === 'serial') socat.stdin.write(`\n${messages.join('\n')}\n${GOOD}\n`);
  else
    for (const body of [...messages, GOOD])
      await (await fetch(`http://127.0.0.1:${port}/sources/http`, { method: 'POST', body })).text();
  await until(() => readFileSync(join(state, 'events.ndjson'), 'utf8').includes('"raised"'), daemon);
  const figures = {
    seconds: Number(((performance.now() - began) / 1000).toFixed(2)),
    'CPU seconds': Number((cpuOfProcess(daemon.pid) - cpuBefore).toFixed(2)),
    'MB before': Math.round(idle),
    'peak MB': Math.round(memoryOf(daemon.pid).peak),
  };
  const { rejected } = (await callDaemon(state, 'status')).sources.find(({ name }) => name === source);
  await stop(daemon);
  await stop(socat);
  return { refused: rejected, ...figures };
}

// Each daemon and folder has a listener that ends it.
process.setMaxListeners(0);
const results = {};
for (const [name, [source, messages]] of Object.entries(CASES))
  results[name] = await measure(source, messages());
console.table(results);
const met = Object.values(results).every((result) => result.refused > 0 && result['peak MB'] < MOST_RSS);
console.log(`Each is refused with RSS under ${MOST_RSS} MB: ${met ? 'yes' : 'NO'}`);
process.exitCode = met ? 0 : 1;
