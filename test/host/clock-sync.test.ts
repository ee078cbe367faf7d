import { expect, it, onTestFinished, vi } from 'vitest';
import { watchClockSync } from '../../src/host/clock-sync.js';

/** What is reported at first and after each of 40 waits, and how often the system was asked. */
async function watch(answers) {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  let asked = 0;
  const sync = await watchClockSync(async () => answers[asked++]);
  const reports = [sync.reported()];
  while (reports.length <= 40) {
    await vi.advanceTimersByTimeAsync(10_000);
    reports.push(sync.reported());
  }
  sync.stop();
  return { reports, asked };
}

it('asks on through failures until the clock is synchronised', async () => {
  const { reports, asked } = await watch([undefined, false, undefined, true]);
  expect(reports.slice(0, 5)).toEqual([undefined, false, false, true, true]);
  expect(asked).toBe(4);
});

it('gives up on a system that never answers, but not on one that says no', async () => {
  expect((await watch([])).asked).toBe(30);
  expect((await watch([false])).asked).toBe(41);
});
