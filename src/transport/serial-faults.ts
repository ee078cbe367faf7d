import { readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { errorText, type Outage } from './outage.js';

/** Loads the native binding on first use, so that a gateway without one still runs its other sources. */
export async function loadSerialBinding(): Promise<typeof import('serialport')> {
  try {
    return await import('serialport');
  } catch (error) {
    const reason = errorText(error).split('\n')[0];
    throw new Error(`the serial binding does not load on this machine (${reason})`, { cause: error });
  }
}

/** The device that `path` names now, or `undefined` if it names none. */
export function resolvePort(path: string): string | undefined {
  try {
    return realpathSync(path);
  } catch {
    // Windows names such as COM3 are no files.
    return process.platform === 'win32' ? path : undefined;
  }
}

/** Explains why the port at `path` did not open. The binding gives no error codes, only text. */
export function serialOutage(error: unknown, path: string): Outage {
  const text = errorText(error).replace(/^Error:? /, '');
  if (text.includes('serial binding')) {
    return { cause: text, remedy: 'install retegate again with this version of Node' };
  }
  if (/no such (file|device)|not found/i.test(text)) {
    return {
      cause: `${path} is not there`,
      remedy: 'plug the device in, or find its name with `retegate ports`',
    };
  }
  if (/permission denied|not permitted|access denied/i.test(text)) {
    return {
      cause: `no permission to open ${path}`,
      remedy: `run \`sudo usermod -aG ${groupOf(path)} ${userName()}\`, then log in again or restart the service`,
    };
  }
  if (/cannot lock|resource busy|temporarily unavailable/i.test(text)) {
    const holder = portHolder(path);
    return holder?.pid === process.pid
      ? { cause: `${path} is busy: this gateway has it open by another name`, remedy: 'use one name for it' }
      : {
          cause: `${path} is busy${holder ? `: ${holder.name} (process ${holder.pid}) has it open` : ''}`,
          remedy: 'close the serial monitor, or stop ModemManager or the other gateway',
        };
  }
  if (/inappropriate ioctl|is a directory/i.test(text)) {
    return { cause: `${path} is not a serial port`, remedy: 'find its name with `retegate ports`' };
  }
  return { cause: `${path} does not open: ${text}` };
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return '$USER';
  }
}

function groupOf(path: string): string {
  try {
    const { gid } = statSync(path);
    const groups = readFileSync('/etc/group', 'utf8').split('\n');
    const name = groups.map((line) => line.split(':')).find((fields) => fields[2] === String(gid))?.[0];
    // Nobody should be advised to join root's group.
    return name === undefined || gid === 0 ? 'dialout' : name;
  } catch {
    return 'dialout';
  }
}

/** Finds a process that has the port open, among those that this user may inspect. */
export function portHolder(path: string): { pid: number; name: string } | undefined {
  const device = resolvePort(path);
  const attempt = <T>(look: () => T): T | undefined => {
    try {
      return look();
    } catch {
      return undefined;
    }
  };
  const pids = (attempt(() => readdirSync('/proc')) ?? []).filter((name) => /^\d+$/.test(name));
  // The newest process is tried first, since the program that made a pty holds it too, and is not the one to blame.
  for (const pid of device === undefined ? [] : pids.sort((a, b) => Number(b) - Number(a))) {
    const descriptors = attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? [];
    if (descriptors.some((fd) => attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) === device)) {
      const name = attempt(() => readFileSync(`/proc/${pid}/comm`, 'utf8').trim());
      return { pid: Number(pid), name: name ?? 'a program' };
    }
  }
  return undefined;
}
