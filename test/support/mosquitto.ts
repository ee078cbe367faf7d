import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { connectAsync } from 'mqtt';
import { expect, onTestFinished } from 'vitest';
import { freePort, isListening } from './ports.js';
import { programPath } from './programs.js';

/**
 * A real mosquitto for one test, on a free loopback port that takes anyone. `settings` are more lines of its
 * configuration, such as another listener. With `persistence`, sessions outlast `stop` and `start`.
 */
export async function startMosquitto({ settings = [], persistence = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'retegate-mosquitto-'));
  const port = await freePort();
  const url = `mqtt://127.0.0.1:${port}`;
  const file = join(folder, 'mosquitto.conf');
  const lines = [
    'per_listener_settings true',
    // Started by root, it would become the user `mosquitto` and lose sight of the test's files.
    `user ${userInfo().username}`,
    `persistence ${persistence}`,
    `persistence_location ${folder}/`,
    'max_queued_messages 100000',
    'set_tcp_nodelay true',
    `listener ${port} 127.0.0.1`,
    'allow_anonymous true',
    ...settings,
  ];
  writeFileSync(file, lines.join('\n') + '\n');
  let broker;
  let log = '';

  async function start() {
    broker = spawn(programPath('mosquitto'), ['-c', file], { stdio: ['ignore', 'ignore', 'pipe'] });
    broker.stderr.on('data', (text) => (log += text));
    await expect.poll(async () => broker.exitCode !== null || (await isListening(port))).toBe(true);
    if (broker.exitCode !== null) throw new Error(`mosquitto did not start:\n${log}`);
  }

  async function stop(signal = 'SIGTERM') {
    if (broker.exitCode !== null || broker.signalCode !== null) return;
    broker.kill(signal);
    await once(broker, 'exit');
  }

  /** Publishes one payload, or each of an array, at QoS 1, and waits until the broker has them. */
  async function publish(topic, payloads, options = {}) {
    const client = await connectAsync(url, { reconnectPeriod: 0 });
    const all = Array.isArray(payloads) ? payloads : [payloads];
    await Promise.all(all.map((payload) => client.publishAsync(topic, payload, { qos: 1, ...options })));
    await client.endAsync();
  }

  /** An array that gains a `{ topic, payload, retained }` for each message, with the payload as text. */
  async function subscribe(filter) {
    const client = await connectAsync(url, { reconnectPeriod: 100 });
    onTestFinished(() => client.endAsync(true));
    const messages = [];
    client.on('message', (topic, payload, { retain }) => {
      messages.push({ topic, payload: payload.toString(), retained: retain });
    });
    await client.subscribeAsync(filter, { qos: 1 });
    return messages;
  }

  onTestFinished(async () => {
    await stop('SIGKILL');
    rmSync(folder, { recursive: true, force: true });
  });
  await start();
  return { url, port, start, stop, publish, subscribe, log: () => log };
}
