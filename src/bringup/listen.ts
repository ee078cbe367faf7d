import { framerFor } from '../formats/blocks.js';
import { contextWithoutSource } from '../formats/context.js';
import type { Decoded, Format } from '../formats/format.js';
import { Rejection } from '../formats/format.js';
import { formatLimits } from '../formats/limits.js';
import { LineFramer } from '../formats/lines.js';
import { isWhole, textFor } from '../formats/text.js';
import { defaultLimits } from '../model/limit.js';
import { outageText } from '../transport/outage.js';
import { portHolder, resolvePort, serialOutage } from '../transport/serial-faults.js';
import { openSerialPort, type Port } from '../transport/serial-port.js';

const LIMITS = defaultLimits(formatLimits);
const MOST_LINES = 200;
/** The first milliseconds are left out of `tail`: ESP chips begin with a burst at another baud rate than the sketch's. */
const BOOT_BURST = 700;
const MOST_BYTES = 512;
/** Room for a few blocks of several lines. */
const MOST_HEAD = 8192;

export interface Capture {
  /** Whole lines, a character for each byte. The first is `early` if it may have lost its beginning. */
  readonly lines: { readonly bytes: string; readonly early: boolean }[];
  /** The first bytes, for the formats whose messages are not lines. */
  head: Buffer;
  /** The latest bytes, not counting the first moments. */
  tail: Buffer;
  silent: boolean;
}

/** Opens a port that nobody else uses. Throws an error that gives cause and remedy. */
export async function openAlone(path: string, baudRate: number): Promise<Port> {
  try {
    // Not every program takes the lock, and opening would change its baud rate. A pty's maker always holds it.
    if (!resolvePort(path)?.startsWith('/dev/pts/') && portHolder(path)) throw new Error('resource busy');
    return await openSerialPort(path, { baudRate });
  } catch (error) {
    throw new Error(outageText(serialOutage(error, path)), { cause: error });
  }
}

/** Listens until `enough` says so, or for `longest` ms. Throws as `openAlone` does. */
export async function listen(
  path: string,
  baud: number,
  longest: number,
  enough: (capture: Capture) => boolean,
): Promise<Capture> {
  const port = await openAlone(path, baud);
  const capture: Capture = { lines: [], head: Buffer.alloc(0), tail: Buffer.alloc(0), silent: true };
  const framer = new LineFramer({
    line: (bytes, early) => capture.lines.length < MOST_LINES && capture.lines.push({ bytes, early }),
    abandoned: () => undefined,
  });
  const opened = performance.now();
  framer.opened(opened);
  let timer: NodeJS.Timeout | undefined;
  await new Promise<void>((resolve) => {
    timer = setTimeout(resolve, longest);
    port.read((chunk) => {
      const now = performance.now();
      capture.silent = false;
      if (capture.head.length < MOST_HEAD) capture.head = Buffer.concat([capture.head, chunk]);
      if (now - opened > BOOT_BURST)
        capture.tail = Buffer.concat([capture.tail, chunk]).subarray(-MOST_BYTES);
      framer.write(chunk, now, LIMITS.line);
      if (enough(capture)) resolve();
    }, resolve);
  });
  clearTimeout(timer);
  await port.close();
  return capture;
}

function blocksOf({ head }: Capture, format: Format): Capture['lines'] {
  const blocks: Capture['lines'] = [];
  const framer = framerFor(format, {
    line: (bytes, early) => blocks.push({ bytes, early }),
    abandoned: () => undefined,
  });
  framer.opened(0);
  framer.write(head, 0, LIMITS.line);
  return blocks;
}

/** Decodes the captured lines or blocks as a source with this format would, leaving out those that it would drop as fragments. */
export function decodeLines(
  capture: Capture,
  format: Format,
): { text: string; result: Decoded | Rejection }[] {
  const context = { ...contextWithoutSource(Date.now(), LIMITS), serial: true };
  const messages = format.blockEnd ? blocksOf(capture, format) : capture.lines;
  return messages.flatMap(({ bytes, early }): { text: string; result: Decoded | Rejection }[] => {
    let text = '';
    try {
      text = textFor(format, bytes);
      if (text === '' || (early && !isWhole(format, bytes))) return [];
      return [{ text, result: format.decode(text, context) }];
    } catch (error) {
      if (error instanceof Rejection) return [{ text, result: error }];
      throw error;
    }
  });
}
