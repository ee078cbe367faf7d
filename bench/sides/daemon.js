// A daemon behind mosquitto: JSON readings in at QoS 1 as fast as it takes them, and those over 90 out at QoS 1.
// Timed: the daemon's process alone, from the first reading to the last answer. Each daemon serves its web page.
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { connectAsync } from 'mqtt';
import { startBroker } from '../broker.js';
import { cpuOfProcess, freePort, launchNode, memoryOf, RETEGATE, stop, until } from '../processes.js';
import { scratchFolder, serve } from '../side.js';
import { readings } from '../workloads.js';

const LIMIT = 90;
const IN_FLIGHT = 500;
const own = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** `idle` is the seconds for which it is left alone before its memory is read. V8 takes up to 25 to give any back. */
const daemonOf =
  (start, readAnswer) =>
  async ({ events = 200_000, idle = 40 }) => {
    const folder = scratchFolder();
    const broker = await startBroker(folder, { inFlight: IN_FLIGHT });
    const daemon = start(folder, broker, await freePort());
    await until(() => broker.output.includes('site/+'), daemon);
    const [publisher, subscriber] = [await connectAsync(broker.url), await connectAsync(broker.url)];
    const answers = [];
    subscriber.on('message', (_, payload) => answers.push(`0 ${readAnswer(JSON.parse(payload)).join(' ')}`));
    await subscriber.subscribeAsync('over', { qos: 1 });
    await sleep(idle * 1000);
    const { rss } = memoryOf(daemon.pid);

    // The last reading has an answer, which tells that all have been handled.
    const all = [...readings(events - 1), { sensor: 0, value: 100 }];
    const expected = all.filter(({ value }) => value > LIMIT).length;
    const publish = ({ sensor, value }) =>
      publisher.publishAsync(
        `site/s${sensor}`,
        JSON.stringify({ device: `s${sensor}`, temperature: value }),
        { qos: 1 },
      );
    const [before, began] = [cpuOfProcess(daemon.pid), performance.now()];
    for (let from = 0; from < events; from += IN_FLIGHT)
      await Promise.all(all.slice(from, from + IN_FLIGHT).map(publish));
    await until(() => answers.length >= expected, daemon);
    const [cpu, seconds] = [cpuOfProcess(daemon.pid) - before, (performance.now() - began) / 1000];
    const { peak } = memoryOf(daemon.pid);
    await stop(daemon);
    if (answers.length > expected) console.error(`Some answers came twice:\n${daemon.output}`);
    return { events, cpu, seconds, idle: rss, peak, answers };
  };

function startRetegate(folder, broker, port) {
  const config = {
    sources: { in: { mqtt: broker.url, topics: ['site/{device}'], format: 'json' } },
    rules: ['over.rq'],
    sinks: { out: { mqtt: broker.url, topic: 'over', rules: ['over'] } },
    server: { listen: `127.0.0.1:${port}` },
  };
  const rule = `SELECT ?sensor ?value WHERE { ?o sosa:madeBySensor ?sensor ; sosa:observedProperty prop:temperature ;
    sosa:hasSimpleResult ?value FILTER(?value > ${LIMIT}) }`;
  writeFileSync(join(folder, 'retegate.yaml'), JSON.stringify(config));
  writeFileSync(join(folder, 'over.rq'), rule);
  return launchNode([RETEGATE, 'run', '-c', folder]);
}

function startNodeRed(folder, broker, port) {
  const settings = {
    uiHost: '127.0.0.1',
    uiPort: port,
    flowFile: 'flows.json',
    telemetry: { enabled: false },
  };
  writeFileSync(join(folder, 'settings.js'), `module.exports = ${JSON.stringify(settings)}`);
  copyFileSync(own('peers/node-red.json'), join(folder, 'flows.json'));
  const env = { ...process.env, BROKER_PORT: broker.port };
  return launchNode([own('node_modules/node-red/red.js'), '--userDir', folder], { env });
}

await serve({
  retegate: daemonOf(startRetegate, ({ values }) => [values.sensor.split(':').at(-1), values.value]),
  'node-red': daemonOf(startNodeRed, ({ device, temperature }) => [device, temperature]),
});
