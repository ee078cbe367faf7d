// How many subscribers the built gateway serves, how soon, and in how many bytes.
//
//   node bench/subscribers.js [--subscribers 10000] [--rate 5] [--seconds 20] [--json]
//
// Readings are posted at a steady rate, and a rule derives one event from each. Every subscriber has a connection of
// its own to /events/compressed. A delay runs from just before the POST to the arrival of the event's batch at one
// subscriber, so it includes the commit, the buffering and this process's own reading.
//
// Inflating every stream would take more of the machine than the gateway does. So one is inflated and parsed, and
// every other must have the same length and checksum.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { constants, inflateSync } from 'node:zlib';
import { launchNode, RETEGATE, stop, until } from './processes.js';

const TARGETS = { p99: 1000, saving: 0.85 };
const CONNECTING_AT_ONCE = 250;

const CONFIG = `state: state
sources: { site: { http: true } }
rules: [each.rq]
server: { listen: "127.0.0.1:0" }
`;
const RULE = `SELECT ?sensor ?value WHERE { ?o sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?value }`;

async function startGateway(folder) {
  writeFileSync(join(folder, 'retegate.yaml'), CONFIG);
  writeFileSync(join(folder, 'each.rq'), RULE);
  const child = launchNode([RETEGATE, 'run'], { cwd: folder });
  const address = () => /is running at ([^"]+)"/.exec(child.output)?.[1];
  await until(address, child);
  const url = address();
  const metric = async (name) =>
    Number(new RegExp(`^retegate_${name} (.*)$`, 'm').exec(await (await fetch(`${url}/metrics`)).text())[1]);
  return { child, url, metric };
}

const sharedBuffer = Buffer.alloc(65_536);

/** Notes how many bytes it had at each moment. Only one that `keeps` holds on to them. */
class Subscriber {
  /** Pairs of a count of bytes after the headers, and the time at which it was reached. */
  arrivals = [];
  bytes = 0;
  checksum = 0;
  kept = [];
  #head = '';

  constructor(port, path, keeps) {
    this.ready = new Promise((resolve, reject) => {
      const callback = (length) => void this.#read(sharedBuffer.subarray(0, length), keeps, resolve, reject);
      this.socket = connect({ port, host: '127.0.0.1', onread: { buffer: sharedBuffer, callback } });
      this.socket.on('error', reject).write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
    });
  }

  #read(bytes, keeps, resolve, reject) {
    if (this.#head !== undefined) {
      this.#head += bytes.toString('latin1');
      const end = this.#head.indexOf('\r\n\r\n');
      if (end < 0) return;
      if (this.#head.startsWith('HTTP/1.1 200')) resolve();
      else reject(new Error(this.#head));
      bytes = Buffer.from(this.#head.slice(end + 4), 'latin1');
      this.#head = undefined;
    }
    for (let at = 0; at < bytes.length; at++) this.checksum = (Math.imul(this.checksum, 31) + bytes[at]) | 0;
    this.arrivals.push((this.bytes += bytes.length), performance.now());
    if (keeps) this.kept.push(Buffer.from(bytes));
  }
}

/** The values of a compressed stream's events, and for each the count of bytes that completes it. */
function decode(stream) {
  const [chunks, ends] = [[], []];
  let text = '';
  for (let at = 0; at < stream.length;) {
    const start = stream.indexOf('\r\n', at) + 2;
    const end = start + parseInt(stream.toString('latin1', at, start), 16);
    chunks.push(stream.subarray(start, end));
    at = end + 2;
    text = inflateSync(Buffer.concat(chunks), { finishFlush: constants.Z_SYNC_FLUSH }).toString();
    for (const count = text.split('Event-Id: ').length - 1; ends.length < count;) ends.push(at);
  }
  return { ends, values: Array.from(text.matchAll(/#value> "([^"]+)"\^\^/g), ([, value]) => Number(value)) };
}

function delaysOf({ arrivals }, ends, sent) {
  let at = 0;
  return ends.map((end, event) => {
    while (arrivals[at] < end) at += 2;
    return arrivals[at + 1] - sent[event].time;
  });
}

async function publish(url, rate, seconds) {
  const [sent, began] = [[], performance.now()];
  for (let index = 0; index < rate * seconds; index++) {
    await sleep(began + (index * 1000) / rate - performance.now());
    const value = Math.round(20_000 + 9000 * Math.sin(index * index)) / 1000;
    sent.push({ value, time: performance.now() });
    const response = await fetch(`${url}/sources/site/sensor-${(index * 7) % 50}`, {
      method: 'POST',
      body: JSON.stringify({ temperature: value }),
    });
    if (!response.ok) throw new Error(await response.text());
    await response.arrayBuffer();
  }
  return { sent, achieved: (sent.length - 1) / ((sent.at(-1).time - sent[0].time) / 1000) };
}

async function measure({ url, metric }, { subscribers: count, rate, seconds }) {
  const { port } = new URL(url);
  const plain = new Subscriber(port, '/events/stream', false);
  await plain.ready;
  const memoryBefore = await metric('resident_memory_bytes');
  const all = [];
  while (all.length < count) {
    const wave = Array.from(
      { length: Math.min(CONNECTING_AT_ONCE, count - all.length) },
      (_, index) => new Subscriber(port, '/events/compressed', all.length + index === 0),
    );
    await Promise.all(wave.map(({ ready }) => ready));
    all.push(...wave);
  }

  const [cpuBefore, began] = [await metric('cpu_seconds_total'), performance.now()];
  const { sent, achieved } = await publish(url, rate, seconds);
  const cpu = ((await metric('cpu_seconds_total')) - cpuBefore) / ((performance.now() - began) / 1000);
  await sleep(3000);
  const memory = await metric('resident_memory_bytes');

  const [sample] = all;
  const { ends, values } = decode(Buffer.concat(sample.kept));
  const sampleIsWhole = String(values) === String(sent.map(({ value }) => value));
  const whole = all.filter(
    ({ bytes, checksum }) => sampleIsWhole && bytes === sample.bytes && checksum === sample.checksum,
  );
  const delays = Float64Array.from(whole.flatMap((subscriber) => delaysOf(subscriber, ends, sent))).sort();
  const percentile = (share) => Math.round(delays[Math.ceil(share * delays.length) - 1]);
  for (const { socket } of [plain, ...all]) socket.destroy();
  return {
    subscribers: count,
    complete: whole.length,
    events: sent.length,
    eventsPerSecond: Number(achieved.toFixed(2)),
    delayMs: { p50: percentile(0.5), p99: percentile(0.99), most: percentile(1) },
    bytesPerEvent: {
      identity: Math.round(plain.bytes / sent.length),
      deflate: Math.round(sample.bytes / sent.length),
    },
    saving: Number((1 - sample.bytes / plain.bytes).toFixed(3)),
    gatewayCores: Number(cpu.toFixed(2)),
    gatewayMB: Math.round(memory / 1e6),
    kBPerSubscriber: Number(((memory - memoryBefore) / count / 1000).toFixed(1)),
  };
}

const number = (fallback) => ({ type: 'string', default: String(fallback) });
const { json, ...sizes } = parseArgs({
  options: { subscribers: number(10_000), rate: number(5), seconds: number(20), json: { type: 'boolean' } },
}).values;
const folder = mkdtempSync(join(tmpdir(), 'retegate-bench-'));
const gateway = await startGateway(folder);
try {
  const machine = `${cpus().length} × ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[0].toFixed(1)}`;
  const figures = await measure(
    gateway,
    Object.fromEntries(Object.entries(sizes).map(([key, text]) => [key, Number(text)])),
  );
  const met =
    figures.complete === figures.subscribers &&
    figures.delayMs.p99 < TARGETS.p99 &&
    figures.saving >= TARGETS.saving;
  const report = { machine, ...figures, met };
  console.log(json ? JSON.stringify(report) : report);
  process.exitCode = met ? 0 : 1;
} finally {
  await stop(gateway.child);
  rmSync(folder, { recursive: true });
}
