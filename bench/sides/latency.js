// From a reading to the upstream's receipt of its event, at 100 readings a second, in milliseconds of real time.
import { once } from 'node:events';
import { existsSync, fsyncSync, openSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { now, sendPaced } from '../pace.js';
import { freePort, launch, launchNode, RETEGATE, stop, until } from '../processes.js';
import { scratchFolder, serve } from '../side.js';

/** These come first, and are not counted: the compiler is still at work. */
const WARM_UP = 3000;

/** `run` sends `count` readings, waits until `done` says that all have come, and gives the time at which each was sent. */
const latencyOf =
  (run) =>
  async ({ events = 3000 }) => {
    const [received, answers, count] = [[], [], WARM_UP + events];
    const upstream = createServer(async (incoming, response) => {
      for (const { values } of await json(incoming)) {
        received[values.n] = now();
        answers.push(`${values.n - WARM_UP}`);
      }
      response.end();
    });
    await once(upstream.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${upstream.address().port}/`;
    const sent = await run({ folder: scratchFolder(), url, count, done: () => received.length === count });
    const delays = received.map((time, n) => time - sent[n]).slice(WARM_UP);
    delays.sort((a, b) => a - b);
    return { events, p50: delays[Math.floor(events * 0.5)], p99: delays[Math.floor(events * 0.99)], answers };
  };

/** A line into a pty, through the daemon, an alert, a commit and an HTTP sink. */
async function throughRetegate({ folder, url, count, done }) {
  const [port, times] = [join(folder, 'port'), join(folder, 'times')];
  const command = `${process.execPath} board.js ${count} ${times}`;
  const board = launch('socat', [`pty,raw,echo=0,link=${port}`, `exec:${command},nofork`], {
    cwd: new URL('..', import.meta.url),
  });
  await until(() => existsSync(port), board);
  const listen = `127.0.0.1:${await freePort()}`;
  const config = {
    sources: { board: { serial: port } },
    alerts: { heard: { each: 'n' } },
    sinks: { upstream: { http: url, rules: ['heard'] } },
    server: { listen },
  };
  writeFileSync(join(folder, 'retegate.yaml'), JSON.stringify(config));
  const program = launchNode([RETEGATE, 'run', '-c', folder]);
  await until(() => program.output.includes('is running'), program);
  // The port opens in its own time, and what comes in the first 250 ms after that is dropped.
  await sleep(3000);
  board.kill('SIGUSR2');
  await until(() => done() && existsSync(times), program);
  await stop(program);
  return JSON.parse(readFileSync(times, 'utf8'));
}

/** The least that any durable gateway must do: one append with its fsync, and one POST on an open connection. */
function bare({ folder, url, count }) {
  const file = openSync(join(folder, 'log'), 'a');
  const send = async (n) => {
    const body = JSON.stringify([{ values: { n } }]);
    writeSync(file, body);
    fsyncSync(file);
    const [response] = await once(request(url, { method: 'POST' }).end(body), 'response');
    await once(response.resume(), 'end');
  };
  return sendPaced(count, send);
}

await serve({ retegate: latencyOf(throughRetegate), bare: latencyOf(bare) });
