/** Blocks are messages of several lines under one checksum. Their bytes are kept as they came, a character for each. */
import { isNoise, LineFramer, type LineListener } from './lines.js';
import { reject, Rejection, type Decoded, type Format, type Remark, type Sample } from './format.js';

export type Framer = Pick<LineFramer, 'opened' | 'closed' | 'write' | 'unfinished'>;

/** Cuts a serial port's bytes into the messages of a format. */
export const framerFor = ({ blockEnd }: Format, listener: LineListener): Framer =>
  blockEnd ? new BlockFramer(blockEnd, listener) : new LineFramer(listener);

/** No format's `blockEnd` matches more bytes than this. */
const LONGEST_END = 16;
/** A wrong baud rate never ends a block, so the latest bytes are looked at each time that this many have come. */
const NOISE_CHECK = 256;

/** The index after the first `end` that begins at `from` or later. */
function endOfBlock(bytes: string, end: RegExp, from = 0): number | undefined {
  const found = end.exec(bytes.slice(from));
  return found ? from + found.index + found[0].length : undefined;
}

/** Gives each block to the listener as a line. The first after the port opens is `early`, since these devices never pause. */
class BlockFramer implements Framer {
  readonly #end: RegExp;
  readonly #listener: LineListener;
  #held = '';
  #early = false;

  constructor(end: RegExp, listener: LineListener) {
    this.#end = end;
    this.#listener = listener;
  }

  opened(): void {
    this.#early = true;
  }

  get unfinished(): string {
    return this.#held;
  }

  closed(): string {
    return this.#take(this.#held.length);
  }

  write(chunk: Buffer, now: number, limit: number): void {
    let before = this.#held.length;
    this.#held += chunk.toString('latin1');
    for (let end; (end = endOfBlock(this.#held, this.#end, Math.max(0, before - LONGEST_END))); before = 0) {
      const early = this.#early;
      this.#early = false;
      if (end > limit) this.#listener.abandoned('long', this.#take(end), now);
      else this.#listener.line(this.#take(end), early, now);
    }
    const due = Math.floor(before / NOISE_CHECK) < Math.floor(this.#held.length / NOISE_CHECK);
    const noisy = due && isNoise(Buffer.from(this.#held.slice(-NOISE_CHECK), 'latin1'));
    if (noisy || this.#held.length > limit)
      this.#listener.abandoned(noisy ? 'noise' : 'long', this.closed(), now);
  }

  #take(length: number): string {
    const taken = this.#held.slice(0, length);
    this.#held = this.#held.slice(length);
    return taken;
  }
}

/** Decodes each block of a message, and joins the samples. Faulty blocks reject the message only if no block has a sample. */
export function eachBlock(bytes: string, end: RegExp, decodeBlock: (block: string) => Sample[]): Decoded {
  const blocks: Sample[][] = [];
  let fault: Remark | undefined;
  for (let start = 0, stop; start < bytes.length; start = stop) {
    stop = endOfBlock(bytes, end, start) ?? bytes.length;
    const block = bytes.slice(start, stop);
    if (block.trim() === '') continue;
    try {
      blocks.push(decodeBlock(block));
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      fault = { reason: error.reason, detail: error.detail, count: (fault?.count ?? 0) + 1 };
    }
  }
  if (blocks.length > 0) return { samples: blocks.flat(), remark: fault };
  return fault ? reject(fault.reason, fault.detail) : { dropped: 'empty' };
}
