import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename, dirname } from 'node:path';
import { errorCode } from '../transport/outage.js';
import { FIRMWARE_IMAGE } from './firmware-image.js';

/** The baud rate of each board's bootloader. All have an ATmega328P. */
export const BOARDS = { uno: 115_200, nano: 115_200, 'nano-old': 57_600 } as const;
export type Board = keyof typeof BOARDS;

/** avrdude is stopped after this many tries to reach the bootloader. It would make ten, of up to five seconds each. */
const TRIES = 2;

/**
 * Writes and verifies the firmware. Resolves to false if no bootloader answers at that baud rate, and throws for
 * any other failure, with the signal's reason if that is the cause.
 */
export async function writeFirmware(device: string, baud: number, signal: AbortSignal): Promise<boolean> {
  // The image is named from its own folder, since avrdude splits -U at every colon.
  const args = ['-p', 'atmega328p', '-c', 'arduino', '-P', device, '-b', String(baud), '-D'];
  const child = spawn('avrdude', [...args, '-U', `flash:w:${basename(FIRMWARE_IMAGE)}:i`], {
    cwd: dirname(FIRMWARE_IMAGE),
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const kill = () => void child.kill('SIGKILL');
  let said = '';
  const unanswered = () =>
    (said.match(/attempt \d+ of \d+/g)?.length ?? 0) >= TRIES && !/signature/i.test(said);
  child.stderr.on('data', (text: Buffer) => {
    said = (said + text.toString()).slice(-16_000);
    if (unanswered()) kill();
  });
  signal.addEventListener('abort', kill);
  if (signal.aborted) kill();
  try {
    await once(child, 'close');
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
    throw new Error('avrdude is not installed; run `sudo apt install avrdude`', { cause: error });
  } finally {
    signal.removeEventListener('abort', kill);
  }
  if (child.exitCode === 0) return true;
  signal.throwIfAborted();
  if (unanswered()) return false;
  throw new Error(explainAvrdude(said));
}

export function explainAvrdude(said: string): string {
  if (/expected signature/i.test(said)) {
    return "the board's chip is not an ATmega328P; for another AVR, build firmware/tsl235r in the Arduino IDE";
  }
  if (/verification (error|mismatch)/i.test(said)) {
    return 'the firmware did not read back as it was written; try again, with another USB cable or socket';
  }
  // A pty, or an adapter with no reset line, makes avrdude complain of ioctls that it does not need.
  const lines = said.split('\n').filter((line) => line.trim() !== '' && !/ioctl|Thank you/.test(line));
  return `avrdude failed; unplug the board, plug it in and try again. It said:\n${lines.slice(-6).join('\n')}`;
}
