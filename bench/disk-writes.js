// The bytes that a daemon writes in an hour of 10 MQTT readings a second, with history and two alerts.
// `node bench/disk-writes.js [SPEED]` plays the hour SPEED times as fast (30), with `commit` as much shorter.
// The state is under $TMPDIR, which must be on a real disk.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectAsync } from 'mqtt';
import { callDaemon } from '../dist/host/control-socket.js';
import { startBroker } from './broker.js';
import { launchNode, RETEGATE, stop, until } from './processes.js';
import { scratchFolder } from './side.js';

const MOST_MEGABYTES = 30;
const [READINGS, DEVICES, INTERVAL] = [36_000, 100, 100];
const speed = Number(process.argv[2] ?? 30);

/** On version 3.1.1 a commit starts at every 10 unacknowledged messages; on 5, after the default `commit` of 5 s. */
const COMMITS = { 5: 720, '3.1.1': 3600 };

/** What the kernel has sent, or will send, to the device for this process. */
const written = (pid) => Number(/^write_bytes: (\d+)/m.exec(readFileSync(`/proc/${pid}/io`, 'utf8'))[1]);

async function measure(version, broker) {
  const folder = scratchFolder();
  const state = join(folder, 'state');
  const config = {
    state,
    commit: `${Math.round(5000 / speed)}ms`,
    server: false,
    sources: {
      [`v${version[0]}`]: { mqtt: broker.url, topics: [`${version}/{device}/{property}`], version },
    },
    alerts: { warm: { when: 'temperature > 8', for: '15m' }, quiet: { missing: '10m' } },
  };
  writeFileSync(join(folder, 'retegate.yaml'), JSON.stringify(config));
  const daemon = launchNode([RETEGATE, 'run', '-c', folder]);
  await until(() => daemon.output.includes(' is up'), daemon);
  const client = await connectAsync(broker.url);
  client.stream.setNoDelay();

  const [began, before] = [performance.now(), written(daemon.pid)];
  for (let count = 0; count < READINGS; count++) {
    const early = began + (count * INTERVAL) / speed - performance.now();
    if (early > 0) await sleep(early);
    const value = (3 + 2 * Math.random()).toFixed(2);
    await client.publishAsync(`${version}/fridge${count % DEVICES}/temperature`, value, { qos: 1 });
  }
  let status;
  await until(
    async () => (status = await callDaemon(state, 'status')).sources[0].accepted === READINGS,
    daemon,
  );
  await callDaemon(state, 'commit');
  const megabytes = (written(daemon.pid) - before) / 1e6;
  await Promise.all([stop(daemon), client.endAsync()]);
  if (megabytes === 0)
    throw new Error(`no writes to ${folder} are counted; set TMPDIR to a folder on a disk`);
  // A hurried daemon shares some commits that it would have made one by one, and is charged for them all.
  // One that falls behind the pace makes more, so on a busy machine the figure errs high.
  const { commits } = status.store;
  const hour = megabytes * Math.max(1, COMMITS[version] / commits);
  return { commits, 'MB written': Number(megabytes.toFixed(1)), 'MB an hour': Number(hour.toFixed(1)) };
}

const broker = await startBroker(scratchFolder(), { inFlight: 20 });
const versions = Object.keys(COMMITS);
const results = await Promise.all(versions.map((version) => measure(version, broker)));
await stop(broker);
console.table(Object.fromEntries(versions.map((version, index) => [`MQTT ${version}`, results[index]])));
const met = results.every((result) => result['MB an hour'] <= MOST_MEGABYTES);
console.log(`At most ${MOST_MEGABYTES} MB an hour: ${met ? 'yes' : 'NO'}`);
process.exitCode = met ? 0 : 1;
