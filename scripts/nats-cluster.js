// NATS servers on loopback, for the fleet's demo, tests and benchmark.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

// Debian puts servers in sbin, which an ordinary user's PATH leaves out.
export const serverPath = (name) =>
  [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/usr/local/sbin']
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));

export const NATS_SERVER = serverPath('nats-server');
export const NOT_INSTALLED = 'this needs nats-server 2.9 or later: sudo apt install nats-server';

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  return ports;
}

/** Ends a child process, if it still runs, and waits for that. */
export async function end(child, signal = 'SIGKILL') {
  if (!child || child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, 'exit');
}

class NatsNode {
  log = '';
  child;

  constructor(name, port, args) {
    Object.assign(this, { name, port, args, url: `nats://127.0.0.1:${port}` });
  }

  /** Again after `kill`, on the same port and data. */
  async start() {
    const args = ['-a', '127.0.0.1', '-p', String(this.port), '-n', this.name, ...this.args];
    const child = (this.child = spawn(NATS_SERVER, args, { stdio: ['ignore', 'ignore', 'pipe'] }));
    this.log = '';
    child.stderr.setEncoding('utf8').on('data', (text) => (this.log += text));
    while (!this.log.includes('Server is ready')) {
      if (child.exitCode !== null || child.signalCode !== null)
        throw new Error(`nats-server ended:\n${this.log}`);
      await sleep(20);
    }
  }

  kill() {
    return end(this.child);
  }
}

/** `size` servers with JetStream, which keep their data under `folder`. They may have yet to elect a leader. */
export async function startNats(folder, size = 1, extra = []) {
  const ports = await freePorts(2 * size);
  const routes = ports.slice(size).map((port) => `nats://127.0.0.1:${port}`);
  const nodes = routes.map((route, index) => {
    const cluster =
      size > 1 ? ['--cluster_name', 'fleet', '--cluster', route, '--routes', routes.join(',')] : [];
    const name = `nats-${index + 1}`;
    return new NatsNode(name, ports[index], ['-js', '-sd', join(folder, name), ...cluster, ...extra]);
  });
  const stop = () => Promise.all(nodes.map((node) => node.kill()));
  try {
    await Promise.all(nodes.map((node) => node.start()));
  } catch (error) {
    await stop();
    throw error;
  }
  return { nodes, url: nodes.map(({ url }) => url).join(','), stop };
}
