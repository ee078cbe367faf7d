/** Cuts a serial port's bytes into lines. */
import { ReadlineParser } from '@serialport/parser-readline';

const [LF, CR] = [0x0a, 0x0d];

/** Bytes that come this soon after opening were on the wire already, and may be the end of a line. */
const SETTLING = 250;

/** A wrong baud rate may never give a newline, so an unfinished line is looked at when it is this long. */
const NOISE_CHECK = 256;

export interface LineListener {
  /** `bytes` has a character for each byte, and ends in LF. An `early` line may have lost its beginning. */
  line(bytes: string, early: boolean, now: number): void;
  /** Reports a line that passed the limit, or is plainly noise. The rest of that line is skipped with no further call. */
  abandoned(why: 'long' | 'noise', beginning: string, now: number): void;
}

/** Whether at least a third of these bytes are control characters or invalid UTF-8. */
export function isNoise(bytes: Buffer): boolean {
  return bytes.toString('utf8').replace(/[^\p{Cc}\ufffd]|\s/gu, '').length * 3 >= bytes.length;
}

/** A line may end in CR alone, and must not wait for an LF that never comes. */
function withLfAfterCr(chunk: Buffer): Buffer {
  let at = chunk.indexOf(CR);
  while (at >= 0 && chunk[at + 1] === LF) at = chunk.indexOf(CR, at + 2);
  return at < 0 ? chunk : Buffer.from(chunk.toString('latin1').replace(/\r(?!\n)/g, '\r\n'), 'latin1');
}

// Latin-1 keeps every byte for the caller to decode. In object mode, each `read` returns one line without waiting.
const newParser = () =>
  new ReadlineParser({ encoding: 'latin1', includeDelimiter: true, readableObjectMode: true });

/** Splits bytes into lines with ReadlineParser, and adds a limit: left alone, that parser keeps a line of any length. */
export class LineFramer {
  readonly #listener: LineListener;
  #parser = newParser();
  /** Bytes of the unfinished line that the parser holds. */
  #held = 0;
  #skipping = false;
  #openedAt: number | undefined;
  #early = false;
  /** Whether the last read ended in CR, so that an LF now ends no further line. */
  #afterCr = false;
  /** Whether the last line ended in LF. Then a CR at the end of a read is kept, to wait for its LF. */
  #usesLf = false;
  #keptCr = false;

  constructor(listener: LineListener) {
    this.#listener = listener;
  }

  opened(now: number): void {
    this.#openedAt = now;
  }

  /** Forgets the unfinished line, and returns it. */
  closed(): string {
    const unfinished = this.#takeHeld();
    this.#skipping = this.#early = this.#afterCr = this.#usesLf = this.#keptCr = false;
    this.#openedAt = undefined;
    return unfinished;
  }

  /** The bytes of the unfinished line. */
  get unfinished(): Buffer | string {
    return this.#parser.buffer;
  }

  write(read: Buffer, now: number, limit: number): void {
    if (read.length === 0) return;
    const chunk = this.#withLfEndings(read);
    if (chunk.length === 0) return;
    if (this.#openedAt !== undefined) this.#early = now - this.#openedAt <= SETTLING;
    this.#openedAt = undefined;
    if (!this.#skipping && this.#held + chunk.length <= limit) return this.#pass(chunk, now);
    for (let start = 0, end; start < chunk.length; start = end) {
      end = chunk.indexOf(LF, start) + 1 || chunk.length;
      const piece = chunk.subarray(start, end);
      if (!this.#skipping && this.#held + piece.length > limit) this.#abandon('long', piece, now);
      if (!this.#skipping) this.#pass(piece, now);
      else if (piece.at(-1) === LF) this.#skipping = false;
    }
  }

  #withLfEndings(read: Buffer): Buffer {
    const bytes = this.#keptCr ? Buffer.concat([Buffer.of(CR), read]) : read;
    const endsInCr = bytes.at(-1) === CR;
    const body = endsInCr ? bytes.subarray(0, -1) : bytes;
    const [lastLf, lastCr] = [body.lastIndexOf(LF), body.lastIndexOf(CR)];
    if (lastLf !== lastCr) this.#usesLf = lastLf > lastCr;
    const start = this.#afterCr && bytes[0] === LF ? 1 : 0;
    this.#keptCr = endsInCr && this.#usesLf;
    this.#afterCr = endsInCr && !this.#usesLf;
    return withLfAfterCr((this.#keptCr ? body : bytes).subarray(start));
  }

  #pass(chunk: Buffer, now: number): void {
    const lastEnd = chunk.lastIndexOf(LF);
    const before = lastEnd < 0 ? this.#held : 0;
    this.#held = before + chunk.length - lastEnd - 1;
    this.#parser.write(chunk);
    for (let line; (line = this.#parser.read() as string | null) !== null;) {
      const early = this.#early;
      this.#early = false;
      this.#listener.line(line, early, now);
    }
    const due = Math.floor(before / NOISE_CHECK) < Math.floor(this.#held / NOISE_CHECK);
    if (due && isNoise(this.#parser.buffer.subarray(-NOISE_CHECK)))
      this.#abandon('noise', Buffer.alloc(0), now);
  }

  #abandon(why: 'long' | 'noise', rest: Buffer, now: number): void {
    const beginning = this.#takeHeld() + rest.toString('latin1', 0, NOISE_CHECK);
    this.#skipping = true;
    this.#early = false;
    this.#listener.abandoned(why, beginning, now);
  }

  #takeHeld(): string {
    if (this.#held === 0) return '';
    const held = this.#parser.buffer.toString('latin1');
    this.#parser = newParser();
    this.#held = 0;
    return held;
  }
}
