// A whole fleet on loopback: three NATS nodes, two workers, a collector and twenty gateways with a fridge each.
// The workers are processes of their own, so that one can be killed. The gateways and the collector share this one.
import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { callDaemon } from '../dist/host/control-socket.js';
import { startDaemon } from '../dist/daemon/daemon.js';
import { createLog } from '../dist/host/log.js';
import { end, NATS_SERVER, NOT_INSTALLED, startNats } from './nats-cluster.js';

const PROGRAM = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const SITES = Array.from({ length: 20 }, (_, index) => `site-${String(index + 1).padStart(2, '0')}`);
const PATIENCE = 60_000;

const WORKER = {
  devices: { '*/fridge': { tags: { limit: 8 } } },
  alerts: {
    'fridge-warm': { when: 'temperature > limit', for: '1s' },
    'gone-quiet': { missing: '4s' },
  },
};

// A worker sees only its partitions, so it says what holds for each device and the collector counts them.
const PARTIAL = `# @name warm-fridge
CONSTRUCT { ?device a <urn:demo:WarmFridge> }
WHERE { GRAPH rg:alerts { ?alert rg:rule "fridge-warm" ; rg:about ?device } }`;

const ACROSS = `# @name heat-wave
SELECT (COUNT(DISTINCT ?device) AS ?warm_fridges)
FROM NAMED WINDOW <recent> ON stream:shops [RANGE 1m]
WHERE { WINDOW <recent> { ?device a <urn:demo:WarmFridge> } }
HAVING (COUNT(DISTINCT ?device) >= 3)`;

if (!NATS_SERVER) {
  console.error(NOT_INSTALLED);
  process.exit(1);
}

const folder = mkdtempSync(join(tmpdir(), 'retegate-fleet-'));
const closers = [() => rmSync(folder, { recursive: true, force: true })];
const interrupted = new AbortController();
const pause = (milliseconds) => sleep(milliseconds, undefined, { signal: interrupted.signal });
const say = (text) => console.log(`\n# ${text}`);
const collected = [];
const temperatures = new Map(SITES.map((site) => [site, 4]));

function configure(gateway, config, rules) {
  const file = join(folder, gateway, 'retegate.yaml');
  mkdirSync(join(folder, gateway));
  if (rules) writeFileSync(join(folder, gateway, 'rules.rq'), rules);
  writeFileSync(
    file,
    stringify({ gateway, state: 'state', server: false, ...config, ...(rules && { rules: ['rules.rq'] }) }),
  );
  return file;
}

async function runHere(file) {
  const daemon = await startDaemon({ file, log: createLog({ level: 'silent' }) });
  closers.push(() => daemon.stop());
  return daemon;
}

function runWorker(name, nats) {
  const file = configure(
    name,
    { ...WORKER, fleet: { nats, name: 'shops', partitions: 4, replicas: 3 } },
    PARTIAL,
  );
  const child = spawn(process.execPath, [PROGRAM, 'run', '-c', file], { stdio: 'ignore' });
  closers.push(() => end(child));
  const status = () => callDaemon(join(folder, name, 'state'), 'status').catch(() => undefined);
  return { child, isUp: async () => (await status())?.fleet.partitions.every(({ state }) => state === 'up') };
}

async function until(what, holds) {
  for (const began = Date.now(); !(await holds()); await pause(100))
    if (Date.now() - began > PATIENCE) throw new Error(`gave up waiting for ${what}`);
}

const hears = (rule, kind, gateway) =>
  until(
    `${rule} ${kind} from ${gateway}`,
    () => collected.findLast((event) => event.rule === rule && event.gateway === gateway)?.kind === kind,
  );

function show(event) {
  const { time, gateway, rule, kind, message, rdf, values } = event;
  collected.push(event);
  const text = message ?? rdf?.trim() ?? JSON.stringify(values);
  console.log([time.slice(11, 23), gateway.padEnd(9), rule.padEnd(11), kind.padEnd(7), text].join('  '));
}

async function runGateways(nats) {
  const gateways = new Map();
  const config = {
    commit: '250ms',
    history: '0s',
    sources: { fridge: { http: true } },
    sinks: { up: { nats, fleet: 'shops', readings: true } },
  };
  for (const site of SITES) gateways.set(site, (await runHere(configure(site, config))).gateway);
  const measuring = setInterval(() => {
    for (const [site, temperature] of temperatures) {
      const payload = JSON.stringify({ temperature: Number((temperature + Math.random()).toFixed(1)) });
      gateways.get(site).message('fridge', { payload });
    }
  }, 500);
  closers.push(() => clearInterval(measuring));
}

async function play() {
  say('starting three NATS nodes and two workers, each with all four partitions');
  const nats = await startNats(folder, 3);
  closers.push(nats.stop);
  const workers = ['worker-1', 'worker-2'].map((name) => runWorker(name, nats.url));
  for (const worker of workers) await until('the workers', worker.isUp);

  say(
    'starting a collector and twenty gateways, each with a device called "fridge"; below is what the collector logs',
  );
  const collector = await runHere(
    configure('collector', { sources: { shops: { nats: nats.url, fleet: 'shops' } } }, ACROSS),
  );
  collector.gateway.listen({ events: (events) => events.forEach(show) });
  await runGateways(nats.url);
  await pause(1500);

  say('the fridge at site-07 warms up: both workers raise the alert, and the collector takes it once');
  temperatures.set('site-07', 11);
  await hears('fridge-warm', 'raised', 'site-07');

  say('worker-1 is killed, and the probe at site-13 is unplugged');
  await end(workers[0].child);
  temperatures.delete('site-13');
  await hears('gone-quiet', 'raised', 'site-13');

  say("two more fridges warm up: the collector's own rule counts them across partitions");
  temperatures.set('site-02', 12).set('site-18', 10);
  await hears('heat-wave', 'match', 'collector');

  say('site-07 cools down, and the probe at site-13 is back');
  temperatures.set('site-07', 4).set('site-13', 4);
  await hears('fridge-warm', 'cleared', 'site-07');
  await hears('gone-quiet', 'cleared', 'site-13');

  const [{ accepted, dropped }] = collector.status().sources;
  say(
    `the collector took ${accepted} results and dropped ${dropped} copies of them. See docs/guides/fleet.md`,
  );
}

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupted.abort());
try {
  await play();
} catch (error) {
  if (!interrupted.signal.aborted) console.error(error.message);
  process.exitCode = 1;
} finally {
  for (const close of closers.reverse()) await close();
}
