import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';

/** systemd-timesyncd makes this file when it has first set the clock. */
const TIMESYNCD_FLAG = '/run/systemd/timesync/synchronized';
const ASK_EVERY = 10_000;
/** `timedatectl` may fail or time out while the machine boots, so it is asked this many times before giving up. */
const MOST_TRIES = 30;

async function askSystem(): Promise<boolean | undefined> {
  if (existsSync(TIMESYNCD_FLAG)) return true;
  if (!existsSync('/run/systemd/system')) return undefined;
  try {
    // This reads the kernel's own flag, so it also answers for chrony and ntpd.
    const args = ['show', '--property=NTPSynchronized', '--value'];
    const { stdout } = await promisify(execFile)('timedatectl', args, { timeout: 3000 });
    return stdout.trim() === 'yes';
  } catch {
    return existsSync('/run/systemd/timesync') ? false : undefined;
  }
}

export interface ClockSync {
  /** `undefined` where the system has no way to say, as in a container. */
  readonly reported: () => boolean | undefined;
  stop(): void;
}

/** Asks the system whether its clock is synchronised, and again until it is. */
export async function watchClockSync(ask = askSystem): Promise<ClockSync> {
  let reported = await ask();
  let tries = 1;
  const askAgain = async () => {
    reported = (await ask()) ?? reported;
    if (reported || (reported === undefined && ++tries >= MOST_TRIES)) clearInterval(timer);
  };
  const timer = reported ? undefined : setInterval(() => void askAgain(), ASK_EVERY).unref();
  return { reported: () => reported, stop: () => clearInterval(timer) };
}
