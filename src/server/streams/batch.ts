/**
 * A batch of events, made ready for the wire once for all subscribers.
 *
 * A deflate block may refer back to the 32 KiB before it, so it suits any subscriber whose stream ends in the same
 * bytes, whatever came earlier. A batch is therefore compressed against each of a few lengths of shared past, as
 * they are asked for, and no subscriber has a compressor of its own. Soon after joining, all use the longest.
 */
import { constants, deflateRawSync } from 'node:zlib';

const WINDOW = 32_768;
const PASTS = [WINDOW, 8192, 2048, 512, 0];
const NOTHING = Buffer.alloc(0);
const CRLF = Buffer.from('\r\n');

export const ZLIB_HEADER = Buffer.from([0x78, 0x9c]);

/** Some bytes, and the same as one chunk of a chunked response. */
export interface Frame {
  readonly bare: Buffer;
  readonly chunk: Buffer;
}

export function frameOf(bytes: Buffer): Frame {
  const size = Buffer.from(`${bytes.length.toString(16)}\r\n`);
  const chunk = Buffer.concat([size, bytes, CRLF]);
  return { chunk, bare: chunk.subarray(size.length, -CRLF.length) };
}

/** Batches link forwards only, so one is freed as soon as every subscriber has passed it. */
export class Batch {
  next: Batch | undefined;
  readonly plain: Frame;
  /** How many bytes came before it. */
  readonly start: number;
  readonly end: number;
  readonly #deflated = new Map<number, Frame>();
  /** The bytes before it. Only the newest batch holds them; an older one is compressed alone. */
  #past: Buffer = NOTHING;

  constructor(bytes: Buffer = NOTHING, start = 0) {
    this.plain = frameOf(bytes);
    this.start = start;
    this.end = start + bytes.length;
  }

  /** Returns the new last batch. */
  append(bytes: Buffer): Batch {
    const next = (this.next = new Batch(bytes, this.end));
    // Where nobody asks for compression, the past is not worth copying.
    if (this.#deflated.size > 0 || this.#past.length > 0)
      next.#past = Buffer.concat([this.#past, this.plain.bare.subarray(-WINDOW)]).subarray(-WINDOW);
    this.#past = NOTHING;
    return next;
  }

  /** The batch compressed for a subscriber that has been sent the `shared` bytes before it. It ends in a sync flush. */
  deflated(shared: number): Frame {
    const usable = (length: number) =>
      length <= shared && (length <= this.#past.length || this.#deflated.has(length));
    const length = PASTS.find(usable)!;
    let frame = this.#deflated.get(length);
    if (!frame) {
      const dictionary = length > 0 ? this.#past.subarray(-length) : undefined;
      frame = frameOf(deflateRawSync(this.plain.bare, { dictionary, finishFlush: constants.Z_SYNC_FLUSH }));
      this.#deflated.set(length, frame);
    }
    return frame;
  }
}
