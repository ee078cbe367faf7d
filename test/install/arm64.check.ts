// The arm64 package with only what it says that it depends on, under qemu. Its maintainer scripts are not run here.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { connectAsync } from 'mqtt';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { RELEASE, unpackPackages } from '../../packaging/archive.js';
import { jsonLines, writeFiles } from '../support/daemon.js';
import { freePort } from '../support/ports.js';
import { startPty } from '../support/pty.js';
import { debianPackage, output, scratchFolder } from './commands.js';

/** The mounts are the command's own, and end with it. */
const ENTER = 'mount --rbind /dev "$0/dev" && mount -t proc proc "$0/proc" && exec chroot "$0" "$@"';

/** No release of Debian has Node 22. */
const RELEASES = [
  { release: RELEASE, major: 20 },
  { release: 'forky', major: 24 },
];

test('it holds an arm64 binding of SQLite for each of Node 20, 22 and 24', async () => {
  const listed = await output(['dpkg-deb', '--contents', debianPackage('arm64')]);
  expect(listed.match(/[^/]+(?=\/better_sqlite3\.node$)/gm)).toEqual(
    [115, 127, 137].map((abi) => `node-v${abi}-linux-arm64`),
  );
});

describe.each(RELEASES)("on Node $major, from Debian's $release", ({ release, major }) => {
  const scratch = scratchFolder();
  const root = join(scratch, 'root');
  const NODE = ['unshare', '--mount', 'sh', '-c', ENTER, root, '/qemu', '/usr/bin/node'];
  const RETEGATE = [...NODE, '/usr/bin/retegate'];

  beforeAll(() => {
    unpackPackages([debianPackage('arm64')], {
      architecture: 'arm64',
      release,
      root,
      scratch: join(scratch, 'apt'),
    });
    for (const folder of ['dev', 'proc', 'tmp']) mkdirSync(join(root, folder), { recursive: true });
    if (!existsSync(join(root, 'lib'))) symlinkSync('usr/lib', join(root, 'lib'));
    // qemu comes from the same release, since an older one lacks terminal calls that a newer C library makes.
    const host = join(scratch, 'host');
    unpackPackages(['qemu-user'], { architecture: 'amd64', release, root: host, scratch: `${host}-apt` });
    cpSync(join(host, 'usr/bin/qemu-aarch64'), join(root, 'qemu'));
  });

  async function startGateway(name, sources) {
    const config = { server: false, sources, alerts: { warm: { when: 'temperature > 8' } } };
    writeFiles(root, { [`${name}/retegate.yaml`]: config });
    const child = spawn(RETEGATE[0], [...RETEGATE.slice(1), 'run', '-c', `/${name}`]);
    const ended = once(child, 'close');
    onTestFinished(() => (child.kill('SIGKILL'), ended));
    let log = '';
    child.stderr.on('data', (text) => (log += text));
    await expect.poll(() => log).toContain('is running');
    const file = join(root, name, 'state/events.ndjson');
    return { log: () => log, events: () => (existsSync(file) ? readFileSync(file, 'utf8') : '') };
  }

  test('it is for arm64, and brings in no compiler and no npm', async () => {
    expect(await output([...NODE, '-p', '`${process.arch} ${parseInt(process.versions.node)}`'])).toBe(
      `arm64 ${major}`,
    );
    expect(['make', 'cc', 'g++', 'npm'].filter((name) => existsSync(join(root, 'usr/bin', name)))).toEqual(
      [],
    );
  });

  test('`replay` gives the events of a case, through a stop and a start from SQLite', async () => {
    const folder = 'test/cases/alerts/hold-outlives-a-stop';
    cpSync(folder, join(root, 'case'), { recursive: true });
    const printed = await output([...RETEGATE, 'replay', '--json', '-c', '/case', '/case/input.ndjson']);
    expect(jsonLines(printed)).toMatchObject(
      jsonLines(readFileSync(join(folder, 'expected.ndjson'), 'utf8')),
    );
  });

  test('the serial binding reads a pty', async () => {
    const pty = await startPty();
    const gateway = await startGateway('serial', { board: { serial: realpathSync(pty.path) } });
    const sent = () => (pty.write('temperature:9\n'), gateway.events());
    await expect.poll(sent).toContain('"rule":"warm"');
  });

  test('with the serial binding gone, MQTT still raises an alert and the log says why the port is down', async () => {
    rmSync(join(root, 'usr/lib/retegate/node_modules/@serialport/bindings-cpp/prebuilds'), {
      recursive: true,
    });
    const [pty, port] = [await startPty(), await freePort()];
    const gateway = await startGateway('mqtt', {
      board: { serial: realpathSync(pty.path) },
      site: { mqtt: 'embedded', listen: port, topics: ['site/{device}/{property}'] },
    });
    await expect.poll(gateway.log).toMatch(/site\\" is up/);
    const client = await connectAsync(`mqtt://127.0.0.1:${port}`);
    onTestFinished(() => client.endAsync(true));
    await client.publishAsync('site/fridge/temperature', '9', { qos: 1 });
    await expect.poll(gateway.events).toContain('"rule":"warm"');
    await expect.poll(gateway.log).toContain('the serial binding does not load');
  });
});
