import { connect, isIP, type Socket } from 'node:net';
import { Transform, type TransformCallback } from 'node:stream';
import { connect as connectSecurely } from 'node:tls';
import type { IClientOptions } from 'mqtt';
import { filteredSocket } from './filtered-socket.js';

const END_OF_HEADERS = Buffer.from('\r\n\r\n');
const LONGEST_FRAME = 65_535;
const [FINAL_BINARY, CONTROL, MASKED] = [0x82, 0x08, 0x80];
/** In the place of a length, these say that two or eight bytes of length follow. */
const [TWO_BYTES, EIGHT_BYTES] = [126, 127];

/**
 * Splits the messages that reach a WebSocket client, which would gather each one whole. To MQTT the messages are one
 * stream of bytes, so their payload is passed on as it comes, in small messages, and a `PacketLimiter` can limit it.
 */
export class FrameSplitter extends Transform {
  /** How much of the end of the HTTP answer's headers has been seen. */
  #matched = 0;
  #header: number[] = [];
  #left = 0;
  #inControlFrame = false;

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    let at = 0;
    for (; at < chunk.length && this.#matched < END_OF_HEADERS.length; at++)
      this.#matched = chunk[at] === END_OF_HEADERS[this.#matched] ? this.#matched + 1 : 0;
    const parts = [chunk.subarray(0, at)];
    while (at < chunk.length) {
      if (this.#left > 0) {
        const count = Math.min(this.#left, chunk.length - at, LONGEST_FRAME);
        if (!this.#inControlFrame) parts.push(binaryHeader(count));
        parts.push(chunk.subarray(at, (at += count)));
        this.#left -= count;
        continue;
      }
      this.#header.push(chunk[at++]!);
      const [kind = 0, short, ...long] = this.#header;
      if (short === undefined) continue;
      if (short & MASKED) return done(new Error('the answer is no WebSocket stream'));
      if (long.length < (short === EIGHT_BYTES ? 8 : short === TWO_BYTES ? 2 : 0)) continue;
      this.#left = long.length > 0 ? long.reduce((sum, byte) => sum * 256 + byte) : short;
      this.#inControlFrame = (kind & CONTROL) !== 0;
      if (this.#inControlFrame) parts.push(Buffer.from(this.#header));
      this.#header = [];
    }
    const passed = Buffer.concat(parts);
    done(null, passed.length > 0 ? passed : undefined);
  }
}

function binaryHeader(length: number): Buffer {
  return Buffer.from(
    length < TWO_BYTES ? [FINAL_BINARY, length] : [FINAL_BINARY, TWO_BYTES, length >> 8, length & 255],
  );
}

/** The `wsOptions` of mqtt.js. `made` is given the TCP socket, which a WebSocket would hide. */
export function webSocketOptions(
  { protocol, ca, cert, key }: IClientOptions,
  made: (socket: Socket) => void,
): IClientOptions['wsOptions'] {
  const createConnection = ({ host, port }: { host: string; port: number }) => {
    const servername = isIP(host) ? '' : host;
    const socket =
      protocol === 'wss'
        ? connectSecurely({ host, port, servername, ca, cert, key })
        : connect({ host, port });
    const filtered = filteredSocket(socket, new FrameSplitter());
    made(socket.on('error', (error: Error) => filtered.destroy(error)));
    return filtered;
  };
  return {
    // Its type asks for a socket, but Node's HTTP client takes any duplex stream.
    createConnection: createConnection as unknown as typeof connect,
    // A compressed message could not be split.
    perMessageDeflate: false,
    maxPayload: LONGEST_FRAME,
  };
}
