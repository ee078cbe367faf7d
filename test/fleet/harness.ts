import { once } from 'node:events';
import { connect as connectTcp, createServer } from 'node:net';
import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { expect, onTestFinished } from 'vitest';
import { startNats } from '../../scripts/nats-cluster.js';
import { startDaemon as startInProcess } from '../../src/daemon/daemon.js';
import { createLog } from '../../src/host/log.js';
import { loadSetup } from '../../src/daemon/setup.js';
import { folderWith, startDaemon } from '../support/daemon.js';

/** Elections take up to 9 s each, and more on a busy machine. */
export const LONG = { timeout: 90_000, interval: 100 };

export async function natsFor(size = 1, args = []) {
  const nats = await startNats(folderWith(), size, args);
  onTestFinished(() => nats.stop());
  return nats;
}

/** A client that owes nothing to the code under test. */
export async function clientOf(url, options = {}) {
  const connection = await connect({
    servers: url.split(','),
    reconnectTimeWait: 100,
    maxReconnectAttempts: -1,
    ...options,
  });
  onTestFinished(() => connection.close());
  const { streams } = await jetstreamManager(connection, { checkAPI: false, timeout: 2000 });
  return { connection, streams };
}

export const setupOf = (config, files = {}) =>
  loadSetup(join(folderWith({ ...files, 'retegate.yaml': config }), 'retegate.yaml'));

/** A whole gateway in this process, which is quicker to start than the program. */
export async function gatewayHere(config, files = {}) {
  const folder = folderWith({ ...files, 'retegate.yaml': { state: 'state', server: false, ...config } });
  const daemon = await startInProcess({
    file: join(folder, 'retegate.yaml'),
    log: createLog({ level: 'silent' }),
  });
  onTestFinished(() => daemon.stop());
  const events = [];
  daemon.gateway.listen({ events: (more) => events.push(...more) });
  return {
    events,
    gateway: daemon.gateway,
    status: () => daemon.status(),
    send: (device, values) => daemon.gateway.message('in', { device, payload: JSON.stringify(values) }),
  };
}

export const siteOf = (gateway, nats, more = {}) =>
  gatewayHere({
    gateway,
    commit: '20ms',
    limits: { backoff: '500ms' },
    sources: { in: { http: true } },
    sinks: { up: { nats, fleet: 'farms', readings: true } },
    ...more,
  });

export const collectorConfig = (nats) => ({
  gateway: 'office',
  server: false,
  sources: { farms: { nats, fleet: 'farms' } },
});

export const partitionsOf = async (worker) => (await worker.status()).fleet.partitions;

export async function caughtUp(worker) {
  const ready = ({ state, lag, sequence }) => state === 'up' && lag === 0 && sequence > 0;
  await expect.poll(async () => (await partitionsOf(worker)).every(ready), LONG).toBe(true);
  return worker;
}

export const startWorker = async (config, files = {}) =>
  caughtUp(await startDaemon({ server: false, ...config }, { files }));

export const byId = (events) => events.toSorted((a, b) => (a.id < b.id ? -1 : 1));
export const resultsIn = (events) => events.filter(({ id }) => id.startsWith('farms-'));

/** A link to `port` that can lose its answers, and then be cut. */
export async function unsteadyLink(port) {
  const sockets = new Set();
  const link = { mode: 'up', url: '' };
  const server = createServer((near) => {
    if (link.mode === 'cut') return void near.destroy();
    const far = connectTcp(port(), '127.0.0.1');
    for (const [socket, other] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => other.destroy());
      socket.on('data', (data) => (socket === near || link.mode === 'up') && other.write(data));
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const cut = () => {
    link.mode = 'cut';
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  return Object.assign(link, { url: `nats://127.0.0.1:${server.address().port}`, cut });
}
