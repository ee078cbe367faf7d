import { setTimeout as sleep } from 'node:timers/promises';
import { PERIOD } from './workloads.js';

/** In milliseconds, by a clock that all processes share. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

/** Sends readings 0 to `count` − 1, one in each period, and gives the time at which each began. */
export async function sendPaced(count, send) {
  const [began, sent] = [now(), []];
  for (let n = 0; n < count; n++) {
    await sleep(Math.max(0, began + n * PERIOD - now()));
    sent.push(now());
    await send(n);
  }
  return sent;
}
