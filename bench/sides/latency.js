// From a reading to the upstream's receipt of its event, at 100 readings a second, in milliseconds of real time.
import { once } from 'node:events';
import { existsSync, fsyncSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, launch, launchNode, RETEGATE, stop, until } from '../processes.js';
import { scratchFolder, serve } from '../side.js';
import { PERIOD } from '../workloads.js';

/** These come first, and are not counted: the compiler is still at work. */
const WARM_UP = 500;

/** `open` is given the upstream's URL, and gives the function that sends reading number n and any program that it started. */
const latencyOf =
  (open) =>
  async ({ events = 1500 }) => {
    const [sent, delays, answers] = [[], [], []];
    const upstream = createServer(async (incoming, response) => {
      for (const { values } of await json(incoming)) {
        answers.push(`${values.n - WARM_UP}`);
        if (values.n >= WARM_UP) delays.push(performance.now() - sent[values.n]);
      }
      response.end();
    });
    await once(upstream.listen(0, '127.0.0.1'), 'listening');
    const { send, program } = await open(scratchFolder(), `http://127.0.0.1:${upstream.address().port}/`);
    const began = performance.now();
    for (let n = 0; n < WARM_UP + events; n++) {
      await sleep(Math.max(0, began + n * PERIOD - performance.now()));
      sent.push(performance.now());
      await send(n);
    }
    if (program) await until(() => delays.length >= events, program).then(() => stop(program));
    delays.sort((a, b) => a - b);
    return { events, p50: delays[Math.floor(events * 0.5)], p99: delays[Math.floor(events * 0.99)], answers };
  };

/** A line into a pty, through the daemon, an alert, a commit and an HTTP sink. */
async function throughRetegate(folder, url) {
  const [board, port] = [join(folder, 'board'), join(folder, 'port')];
  const socat = launch(
    'socat',
    [board, port].map((link) => `pty,raw,echo=0,link=${link}`),
  );
  await until(() => existsSync(board) && existsSync(port), socat);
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
  const line = openSync(board, 'w');
  return { send: (n) => writeSync(line, `n:${n}\n`), program };
}

/** The least that any durable gateway must do: one append with its fsync, and one POST on an open connection. */
function bare(folder, url) {
  const file = openSync(join(folder, 'log'), 'a');
  const send = async (n) => {
    const body = JSON.stringify([{ values: { n } }]);
    writeSync(file, body);
    fsyncSync(file);
    const [response] = await once(request(url, { method: 'POST' }).end(body), 'response');
    await once(response.resume(), 'end');
  };
  return { send };
}

await serve({ retegate: latencyOf(throughRetegate), bare: latencyOf(bare) });
