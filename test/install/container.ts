// Debian 13 under its own systemd, with no network. What a test changes in it is thrown away.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { mirror, RELEASE } from '../../packaging/archive.js';
import { cached, run } from '../../packaging/shell.js';
import { output } from './commands.js';

/** What Raspberry Pi OS has, what apt would fetch for the package, and socat for ptys. No compiler and no npm. */
const PACKAGES = 'systemd,systemd-sysv,dbus,udev,sudo,man-db,python3,nodejs,ca-certificates,avrdude,socat';

const BOOT = { timeout: 120_000, interval: 250 };

export const BOARD = '/dev/serial/by-id/usb-Arduino_Uno-if00';

function debianRoot() {
  // In a mount namespace of its own, so that an interruption leaves no /proc mounted in the cache.
  const debootstrap = ['--mount', 'debootstrap', '--variant=minbase', `--include=${PACKAGES}`, RELEASE];
  return cached(`${RELEASE}-${PACKAGES.replaceAll(',', '-')}`, (draft) =>
    run('unshare', [...debootstrap, draft, mirror()]),
  );
}

const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];

export async function bootDebian(scratch) {
  const root = join(scratch, 'root');
  await output(['cp', '-a', '--reflink=auto', debianRoot(), root]);
  const flags =
    '--boot --hostname=localhost --register=no --keep-unit --private-network --link-journal=no --console=pipe';
  const nspawn = spawn('systemd-nspawn', ['-D', root, ...flags.split(' ')], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let said = '';
  nspawn.stderr.on('data', (text) => (said += text));
  const ended = once(nspawn, 'exit');
  const findInit = () =>
    childrenOf(nspawn.pid).find((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'systemd\n');
  const init = await Promise.race([
    vi.waitUntil(findInit, BOOT),
    ended.then(() => Promise.reject(new Error(`systemd-nspawn ended:\n${said}`))),
  ]);
  const enter = [
    'nsenter',
    '--target',
    init,
    '--all',
    'env',
    '-i',
    'LANG=C.UTF-8',
    'PATH=/usr/local/bin:/usr/sbin:/usr/bin',
  ];
  const sh = (script, input) => output([...enter, 'bash', '-ec', script], { input });
  const start = (script) => spawn(enter[0], [...enter.slice(1), 'bash', '-ec', script]);
  // An orderly shutdown would freeze the scripts that still run, and then wait for them for ever.
  const powerOff = () => (process.kill(Number(init), 'SIGKILL'), ended);
  const booted = async () => /running|degraded/.test(await sh('systemctl is-system-running || true'));
  await vi.waitUntil(booted, BOOT).catch((error) => powerOff().then(() => Promise.reject(error)));

  return {
    /** Its files, as this machine sees them. */
    root,
    /** Runs a script as root, and gives its stdout. */
    sh,
    /** Starts a script that lasts. */
    start,
    write: (path, text) => sh(`mkdir -p "$(dirname ${path})"; cat >${path}`, text),
    plug: () => plug(sh, start, init),
    powerOff,
  };
}

/** A pty with the name, the owner and the entry in /sys of an Uno on USB. The test plays the board. */
async function plug(sh, start, init) {
  await sh(
    `mkdir -p $(dirname ${BOARD}); mountpoint -q /sys/class/tty || mount -t tmpfs none /sys/class/tty`,
  );
  const socat = start(`exec socat pty,raw,echo=0,link=${BOARD},group=dialout,mode=660 STDIO`);
  socat.stdin.on('error', () => {});
  await expect.poll(() => sh(`stat -L -c %G ${BOARD}`)).toBe('dialout');
  const device = await sh(`realpath ${BOARD}`);
  await sh(`usb=/sys/class/tty/$(basename ${device})/device; mkdir -p $usb
    echo 2341 >$usb/idVendor; echo 0043 >$usb/idProduct`);
  return {
    path: `/proc/${init}/root${device}`,
    write: (bytes) => void socat.stdin.write(bytes),
    onData: (listener) => void socat.stdout.on('data', listener),
  };
}
