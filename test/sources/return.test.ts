import { setImmediate } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startMosquitto } from '../support/mosquitto.js';
import { hasProgram } from '../support/programs.js';
import { startPty } from '../support/pty.js';
import { watch } from './harness.js';

/** Starts a source whose other end is away, and gives it 5 s of virtual time. A try that is due later never comes. */
async function afterFiveSeconds(options) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const source = watch(options);
  while (source.state === undefined || vi.getTimerCount() === 0) await setImmediate();
  expect(source.state).not.toBe('up');
  vi.advanceTimersByTime(5000);
  vi.useRealTimers();
  return source;
}

describe('a source that is down tries again within 5 s', () => {
  test.skipIf(!hasProgram('socat'))('at a serial port', async () => {
    const pty = await startPty();
    await pty.unplug();
    const source = await afterFiveSeconds({ serial: pty.path });
    await pty.plug();
    await expect.poll(() => source.state).toBe('up');
  });

  test.skipIf(!hasProgram('mosquitto'))('at a broker', async () => {
    const broker = await startMosquitto();
    await broker.stop();
    const source = await afterFiveSeconds({ mqtt: broker.url });
    await broker.start();
    await expect.poll(() => source.state).toBe('up');
  });
});
