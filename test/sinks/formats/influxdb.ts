import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { vi } from 'vitest';
import { freePort, isListening } from '../../support/ports.js';
import { programPath } from '../../support/programs.js';

/** A real InfluxDB on free loopback ports, which reports to nobody. */
export async function startInfluxDb() {
  const folder = mkdtempSync(join(tmpdir(), 'retegate-influxdb-'));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const settings = `
    reporting-disabled = true
    reporting-enabled = false
    bind-address = "127.0.0.1:0"
    [meta]
    dir = "${folder}/meta"
    [data]
    dir = "${folder}/data"
    wal-dir = "${folder}/wal"
    [monitor]
    store-enabled = false
    [http]
    bind-address = "127.0.0.1:${port}"
  `;
  writeFileSync(join(folder, 'influxdb.conf'), settings);
  const server = spawn(programPath('influxd'), ['-config', join(folder, 'influxdb.conf')], {
    stdio: 'ignore',
  });
  const exited = once(server, 'exit');
  await vi.waitUntil(() => isListening(port), { timeout: 20_000 });

  /** The rows of the answer as objects, less their empty columns. */
  async function query(db, q) {
    const answer = await fetch(`${url}/query`, { method: 'POST', body: new URLSearchParams({ db, q }) });
    const {
      results: [{ error, series = [] }],
    } = await answer.json();
    if (error) throw new Error(error);
    return series.flatMap(({ columns, values }) =>
      values.map((row) =>
        Object.fromEntries(
          row.map((value, at) => [columns[at], value]).filter(([, value]) => value !== null),
        ),
      ),
    );
  }

  let databases = 0;
  return {
    async newDatabase() {
      const db = `site${++databases}`;
      await query(db, `CREATE DATABASE ${db}`);
      return { write: `${url}/write?db=${db}`, query: (q) => query(db, q) };
    },
    async stop() {
      server.kill('SIGKILL');
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
