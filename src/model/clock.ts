import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';

/** The gateway's only source of time, in milliseconds. `replay` and tests use a virtual one. */
export interface Clock {
  /** The wall clock, since 1970 UTC. It may be stepped either way. */
  now(): number;
  /** A clock that is never stepped. Its values compare, even across a restart, if they have the same `boot`. */
  monotonic(): number;
  readonly boot: string;
  /** Calls `run` once, after `delay` of monotonic time, unless the returned function is called first. */
  after(delay: number, run: () => void): () => void;
}

const LONGEST_TIMEOUT = 2 ** 31 - 1;

function bootId(): string {
  try {
    return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').slice(0, 8);
  } catch {
    return randomUUID().slice(0, 8);
  }
}

// `hrtime` counts from the machine's boot, and `performance.now`, which is cheaper, from this process's start.
const processStart = Number(process.hrtime.bigint() / 1000n) / 1000 - performance.now();

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => processStart + performance.now(),
  boot: bootId(),
  after(delay, run) {
    let timer: NodeJS.Timeout;
    const wait = (left: number) => {
      timer =
        left > LONGEST_TIMEOUT
          ? setTimeout(wait, LONGEST_TIMEOUT, left - LONGEST_TIMEOUT)
          : setTimeout(run, Math.max(0, Math.ceil(left)));
    };
    wait(delay);
    return () => clearTimeout(timer);
  },
};
