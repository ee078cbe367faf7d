import { Transform, type TransformCallback } from 'node:stream';

/** Room for the longest topic, a packet id and any sane properties. No other packet than a PUBLISH may be longer. */
const HEADER_ROOM = 128 * 1024;
const PUBLISH = 3;

/**
 * Limits the packets that reach an MQTT parser, which would gather one of up to 256 MB. A PUBLISH far above `limit`
 * is cut short as it streams by, to a payload that is still above `limit`. Whoever checks the payload's size then
 * refuses and acknowledges it like any other, so the connection lives and the broker does not send it for ever.
 */
export class PacketLimiter extends Transform {
  /** The fixed header so far: a type byte and up to four bytes of length. */
  #header: number[] = [];
  #toPass = 0;
  #toSkip = 0;

  constructor(readonly limit: () => number) {
    super();
  }

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    const parts: Buffer[] = [];
    // Bytes from `kept` up to `at` pass as they are; in the usual case that is the whole chunk, uncopied.
    let kept = 0;
    let at = 0;
    while (at < chunk.length) {
      if (this.#toPass > 0) {
        const count = Math.min(this.#toPass, chunk.length - at);
        this.#toPass -= count;
        at += count;
      } else if (this.#toSkip > 0) {
        const count = Math.min(this.#toSkip, chunk.length - at);
        parts.push(chunk.subarray(kept, at));
        this.#toSkip -= count;
        kept = at += count;
      } else {
        const start = at;
        const carried = this.#header.length > 0;
        while (at < chunk.length && !this.#headerIsWhole()) this.#header.push(chunk[at++]!);
        if (this.#header.length > 5) return done(new Error('a packet has a malformed length'));
        if (!this.#headerIsWhole()) {
          parts.push(chunk.subarray(kept, start));
          kept = at;
          break;
        }
        const type = this.#header[0]!;
        const length = this.#header.reduceRight(
          (sum, byte, i) => (i > 0 ? sum * 128 + (byte & 127) : sum),
          0,
        );
        this.#header = [];
        this.#toPass = Math.min(length, this.limit() + HEADER_ROOM);
        this.#toSkip = length - this.#toPass;
        if (length > HEADER_ROOM && type >> 4 !== PUBLISH) return done(new Error('a packet is too large'));
        if (carried || this.#toSkip > 0) {
          parts.push(chunk.subarray(kept, start), fixedHeader(type, this.#toPass));
          kept = at;
        }
      }
    }
    const passed = kept === 0 && parts.length === 0 ? chunk : Buffer.concat([...parts, chunk.subarray(kept)]);
    done(null, passed.length > 0 ? passed : undefined);
  }

  #headerIsWhole(): boolean {
    return this.#header.length > 5 || (this.#header.length > 1 && this.#header.at(-1)! < 128);
  }
}

function fixedHeader(type: number, length: number): Buffer {
  const bytes = [type];
  for (; length >= 128; length >>= 7) bytes.push((length & 127) | 128);
  return Buffer.from([...bytes, length]);
}
