import { format } from '../formats/plain/auto.js';
import { FRAME_START } from '../formats/plain/frame.js';
import { readableDuration } from '../model/duration.js';
import { BOARDS, writeFirmware, type Board } from './avrdude.js';
import { FIRMWARE_BAUD } from './firmware-image.js';
import { decodeLines, listen, openAlone, type Capture } from './listen.js';

/** With no sensor, the first frame comes ten seconds after the boot. */
const FIRST_FRAME = 20_000;

export interface FlashRequest {
  readonly path: string;
  /** If no board is named, both bootloaders are tried. */
  readonly board?: Board | undefined;
  /** The time allowed for writing, in milliseconds. */
  readonly timeout: number;
  readonly signal: AbortSignal;
  readonly progress: (text: string) => void;
}

export interface Flashed {
  readonly port: string;
  /** The bootloader's baud rate. */
  readonly baud: number;
  readonly frame: string;
  /** Absent if the sensor gives no pulses. */
  readonly frequency?: number;
}

/** Writes the firmware and waits for its first frame. Each error says what to do. */
export async function flash(request: FlashRequest): Promise<Flashed> {
  const { path, signal, progress } = request;
  const port = await openAlone(path, FIRMWARE_BAUD);
  await port.close();
  const baud = await write(port.device, request);

  progress('Written and verified. Waiting for the first frame…');
  const firstFrame = (capture: Capture) =>
    decodeLines(capture, format).find(
      ({ text }) => text.startsWith(FRAME_START) && format.hasGoodChecksum?.(text),
    );
  const frame = firstFrame(
    await listen(path, FIRMWARE_BAUD, FIRST_FRAME, (capture) => signal.aborted || !!firstFrame(capture)),
  );
  signal.throwIfAborted();
  if (!frame) {
    throw new Error(
      'the firmware is written, but no frame came; press the reset button, and check that the board runs at 16 MHz',
    );
  }
  const samples = 'samples' in frame.result ? frame.result.samples : [];
  const frequency = samples.find(({ name }) => name === 'frequency')?.value as number | undefined;
  return { port: path, baud, frame: frame.text, frequency };
}

async function write(
  device: string,
  { path, board, timeout, signal, progress }: FlashRequest,
): Promise<number> {
  const remedy =
    'check that it is an Uno or a Nano, that nothing is wired to pins 0 and 1, and press its reset button as flashing begins';
  const late = new AbortController();
  const timer = setTimeout(
    () => late.abort(new Error(`${path} was not flashed within ${readableDuration(timeout)}; ${remedy}`)),
    timeout,
  );
  try {
    for (const baud of new Set(board ? [BOARDS[board]] : Object.values(BOARDS))) {
      progress(`Writing to ${path} at ${baud} baud…`);
      if (await writeFirmware(device, baud, AbortSignal.any([signal, late.signal]))) return baud;
    }
  } finally {
    clearTimeout(timer);
  }
  throw new Error(`no bootloader answers on ${path}; ${board ? 'try without --board, ' : ''}${remedy}`);
}
