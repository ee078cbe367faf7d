// What a reading costs a worker in CPU, with one worker and with four, beside the single daemon on MQTT.
// All run the built program on the same rules and readings, with real servers and real commits. Linux only.
// Usage: npm run bench:fleet [-- --readings 60000 --rounds 3]
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { connect } from '@nats-io/transport-node';
import { connectAsync } from 'mqtt';
import { stringify } from 'yaml';
import { callDaemon } from '../dist/host/control-socket.js';
import { logSubject, partitionOf } from '../dist/transport/nats-fleet.js';
import {
  end,
  freePorts,
  NATS_SERVER,
  NOT_INSTALLED,
  serverPath,
  startNats,
} from '../scripts/nats-cluster.js';

const { values: flags } = parseArgs({
  options: { readings: { type: 'string', default: '60000' }, rounds: { type: 'string', default: '3' } },
});
const READINGS = Number(flags.readings);
/** For each process, before it is measured. */
const WARM_UP = 15_000;
const PILE = 5000;
const [GATEWAYS, DEVICES_EACH] = [200, 10];
const DEVICES = GATEWAYS * DEVICES_EACH;
const LAYOUT = { partitions: 8, key: 'gateway' };
/** Readings a second for each process, when they come as they are made. */
const LIVE_RATE = 1000;
const LIVE_SECONDS = 10;
const PROGRAM = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

const RULES = {
  alerts: {
    warm: { when: 'temperature > 8' },
    quiet: { missing: '10m' },
    mark: { each: 'mark' },
  },
  rules: ['rules.rq'],
};
const WINDOW = `SELECT ?sensor (AVG(?v) AS ?mean) FROM NAMED WINDOW <w> ON stream:bench [RANGE 5s STEP 5s]
WHERE { WINDOW <w> { ?o sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?v } } GROUP BY ?sensor HAVING (AVG(?v) > 100)`;

/** One in 997 raises an alert, which that device's next reading clears. */
const readingAt = (index) => ({
  gateway: `site-${Math.floor(index / DEVICES_EACH) % GATEWAYS}`,
  device: `fridge-${index % DEVICES_EACH}`,
  property: 'temperature',
  value: index % 997 === 0 ? 9 : 2 + (index % 53) / 10,
});

/** One for each partition, to tell when all before them have been handled. */
const MARKS = Array.from({ length: LAYOUT.partitions }, (_, partition) => {
  let site = 0;
  while (partitionOf(LAYOUT, `site-${site}`) !== partition) site++;
  return { gateway: `site-${site}`, device: 'marker', property: 'mark', value: 1 };
});

function cpuSeconds({ pid }) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

const megabytes = ({ pid }) =>
  Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

async function until(what, holds) {
  for (const began = Date.now(); !(await holds()); await sleep(50))
    if (Date.now() - began > 300_000) throw new Error(`gave up waiting for ${what}`);
}

async function run(folder, config, closers) {
  mkdirSync(folder);
  writeFileSync(join(folder, 'rules.rq'), WINDOW);
  writeFileSync(
    join(folder, 'retegate.yaml'),
    stringify({ state: 'state', server: false, history: '0s', ...RULES, ...config }),
  );
  const child = spawn(process.execPath, [PROGRAM, 'run'], { cwd: folder, stdio: 'ignore' });
  closers.push(() => end(child));
  const parts = async () => {
    const status = await callDaemon(join(folder, 'state'), 'status');
    return status.fleet?.partitions ?? status.sources;
  };
  await until('a start', async () => (await parts().catch(() => [{}])).every(({ state }) => state === 'up'));
  const log = join(folder, 'state', 'events.ndjson');
  return {
    child,
    readings: async () => sum((await parts()).map(({ readings }) => readings)),
    marks: () => (existsSync(log) ? readFileSync(log, 'utf8').split('"rule":"mark"').length - 1 : 0),
  };
}

async function daemonOnMqtt(folder, closers) {
  const [port] = await freePorts(1);
  const settings = [
    `user ${userInfo().username}`,
    `listener ${port} 127.0.0.1`,
    'allow_anonymous true',
    'max_queued_messages 0',
    'set_tcp_nodelay true',
  ];
  writeFileSync(join(folder, 'mosquitto.conf'), settings.join('\n'));
  const server = spawn(serverPath('mosquitto'), ['-c', join(folder, 'mosquitto.conf')], { stdio: 'ignore' });
  closers.push(() => end(server));
  const mqtt = `mqtt://127.0.0.1:${port}`;
  const daemon = await run(
    join(folder, 'daemon'),
    { sources: { bench: { mqtt, format: 'json', topics: ['bench/{device}'] } } },
    closers,
  );
  const client = await connectAsync(mqtt);
  closers.push(() => client.endAsync(true));
  const send = ({ gateway, device, property, value }) =>
    client.publishAsync(`bench/${gateway}-${device}`, JSON.stringify({ [property]: value }), { qos: 1 });
  return { server, processes: [daemon], publish: (readings) => Promise.all(readings.map(send)) };
}

const workers =
  (count, perMessage = 1) =>
  async (folder, closers) => {
    const nats = await startNats(folder);
    closers.push(nats.stop);
    const processes = [];
    for (let worker = 0; worker < count; worker++) {
      const own = [...MARKS.keys()].filter((partition) => partition % count === worker);
      processes.push(
        await run(
          join(folder, `worker-${worker}`),
          { fleet: { nats: nats.url, name: 'bench', ...LAYOUT, own } },
          closers,
        ),
      );
    }
    const connection = await connect({ servers: nats.url });
    closers.push(() => connection.close());
    let id = 0;
    const publish = (readings) => {
      const time = new Date().toISOString();
      const messages = [];
      for (const reading of readings) {
        const event = { id: `0123456789ab-${++id}`, time, kind: 'reading', ...reading };
        const open = messages.at(-1);
        if (open?.length < perMessage && open[0].gateway === event.gateway) open.push(event);
        else messages.push([event]);
      }
      const send = (events) =>
        connection.request(
          logSubject('bench', LAYOUT, partitionOf(LAYOUT, events[0].gateway), 'events'),
          JSON.stringify(events),
          { timeout: 60_000 },
        );
      return Promise.all(messages.map(send));
    };
    return { server: nats.nodes[0].child, processes, publish };
  };

/** Feeds one arrangement, and checks that it took every reading. */
class Trial {
  #sent = 0;
  #marks = 0;

  constructor(arrangement) {
    Object.assign(this, arrangement);
    this.children = this.processes.map(({ child }) => child);
  }

  /** The processes are frozen while readings pile up, and then work flat out. A long freeze would cost a connection. */
  backlog(count) {
    return this.#measure(count, async () => {
      for (let left = count; left > 0;) {
        for (const child of this.children) child.kill('SIGSTOP');
        const rest = Math.max(0, left - PILE * this.children.length);
        for (; left > rest; left -= Math.min(left, 500)) await this.#send(Math.min(left, 500));
        for (const child of this.children) child.kill('SIGCONT');
        await this.#handled();
      }
    });
  }

  live() {
    const [slices, each] = [LIVE_SECONDS * 50, (LIVE_RATE * this.children.length) / 50];
    return this.#measure(slices * each, async () => {
      for (let slice = 1, began = performance.now(); slice <= slices; slice++) {
        await this.#send(each);
        await sleep(Math.max(0, began + slice * 20 - performance.now()));
      }
      await this.#handled();
    });
  }

  async verify() {
    const taken = sum(await Promise.all(this.processes.map(({ readings }) => readings())));
    if (taken !== this.#sent + this.#marks)
      throw new Error(`${this.#sent + this.#marks} readings were sent and ${taken} taken`);
  }

  #send(count) {
    return this.publish(Array.from({ length: count }, () => readingAt(this.#sent++)));
  }

  async #handled() {
    await this.publish(MARKS);
    this.#marks += MARKS.length;
    await until('the marks', () => sum(this.processes.map(({ marks }) => marks())) >= this.#marks);
  }

  /** In microseconds of CPU for each reading. */
  async #measure(count, feed) {
    const used = () => [sum(this.children.map(cpuSeconds)), cpuSeconds(this.server)];
    const before = used();
    await feed();
    return used().map((seconds, index) => ((seconds - before[index]) * 1e6) / count);
  }
}

async function measure(arrange) {
  const folder = mkdtempSync(join(tmpdir(), 'retegate-bench-'));
  const closers = [() => rmSync(folder, { recursive: true, force: true })];
  try {
    const trial = new Trial(await arrange(folder, closers));
    await trial.backlog(WARM_UP * trial.children.length);
    const [live, server] = await trial.live();
    const memory = sum(trial.children.map(megabytes)) / trial.children.length;
    const [backlog] = await trial.backlog(READINGS);
    await trial.verify();
    return { backlog, live, server, memory };
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

if (!NATS_SERVER || !serverPath('mosquitto')) {
  console.error(`${NOT_INSTALLED} mosquitto`);
  process.exit(1);
}

const SIDES = {
  'daemon on MQTT': daemonOnMqtt,
  '1 worker': workers(1),
  '4 workers': workers(4),
  [`1 worker, ${DEVICES_EACH} a message`]: workers(1, DEVICES_EACH),
};
const samples = Object.fromEntries(Object.keys(SIDES).map((name) => [name, []]));
for (let round = 1; round <= Number(flags.rounds); round++)
  for (const [name, arrange] of Object.entries(SIDES)) {
    samples[name].push(await measure(arrange));
    console.error(
      `round ${round}, ${name}: ${JSON.stringify(samples[name].at(-1), (_, figure) => figure.toFixed?.() ?? figure)}`,
    );
  }

const median = (name, figure) =>
  samples[name].map((sample) => sample[figure]).sort((a, b) => a - b)[Math.floor(samples[name].length / 2)];
console.log(
  `${cpus()[0].model}, ${cpus().length} cores, Node ${process.versions.node}; ${DEVICES} devices; median of ${flags.rounds}`,
);
console.table(
  Object.fromEntries(
    Object.keys(SIDES).map((name) => [
      name,
      {
        'µs a reading, backlog': Math.round(median(name, 'backlog')),
        'readings a CPU-second': Math.round(1e6 / median(name, 'backlog')),
        [`µs at ${LIVE_RATE}/s each`]: Math.round(median(name, 'live')),
        "server's µs then": Math.round(median(name, 'server')),
        'MB each then': Math.round(median(name, 'memory')),
      },
    ]),
  ),
);
for (const figure of ['backlog', 'live']) {
  const growth = median('4 workers', figure) / median('1 worker', figure);
  const lead = median('daemon on MQTT', figure) / median('1 worker', figure);
  console.log(
    `${figure}: four workers spend ${growth.toFixed(2)} times one's CPU on a reading (target: at most 1.25)`,
  );
  console.log(
    `${figure}: a worker takes ${lead.toFixed(2)} times the daemon's readings a CPU-second (target: at least 1)`,
  );
  if (growth > 1.25 || lead < 1) process.exitCode = 1;
}
