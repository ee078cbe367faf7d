import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';

/**
 * A serial device for one test, made by socat. The program under test opens `path`, and the test plays the device:
 * `write` sends, `received()` is the text that came so far, and `onData` sees its bytes. Opening a port discards
 * what was written before, so wait until it is open. A `deaf` device never reads.
 */
export async function startPty({ deaf = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'retegate-pty-'));
  const path = join(folder, 'tty');
  const listeners = [];
  let received = '';
  let socat;

  async function plug() {
    socat = spawn('socat', [...(deaf ? ['-U'] : []), `pty,raw,echo=0,link=${path}`, 'STDIO'], {
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    socat.stdin.on('error', () => {});
    socat.stdout.on('data', (bytes) => {
      received += bytes.toString('latin1');
      for (const listener of listeners) listener(bytes);
    });
    await expect.poll(() => existsSync(path)).toBe(true);
  }

  /** With `keepName`, the name is left dangling for the test to remove. */
  async function unplug({ keepName = false } = {}) {
    if (socat.exitCode === null && socat.signalCode === null) {
      socat.kill('SIGKILL');
      await once(socat, 'exit');
    }
    if (!keepName) rmSync(path, { force: true });
  }

  onTestFinished(async () => {
    await unplug();
    rmSync(folder, { recursive: true, force: true });
  });
  await plug();
  return {
    path,
    plug,
    unplug,
    write: (bytes) => void socat.stdin.write(bytes),
    received: () => received,
    onData: (listener) => void listeners.push(listener),
  };
}
