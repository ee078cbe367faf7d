import { Transform, type TransformCallback } from 'node:stream';

/** Room for a login, a client id and a last will. */
export const LONGEST_CONNECT = 16 * 1024;
const CONNECT = 0x10;

/** Why a connection to the broker was closed. `reason` is what the refusal is counted under. */
export class ClientFault extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

/**
 * Passes on a client's CONNECT packet, and nothing more until `open` is called. A parser left to itself would gather
 * whatever length a stranger announces, and would go on to the packets behind it.
 */
export class LoginGate extends Transform {
  #received: Buffer | undefined = Buffer.alloc(0);
  #resume: (() => void) | undefined;

  /** Call it once the client has logged in. */
  open(): void {
    this.#resume?.();
    this.#resume = undefined;
  }

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    if (!this.#received) return done(null, chunk);
    const bytes = (this.#received = Buffer.concat([this.#received, chunk]));
    if (bytes[0] !== CONNECT)
      return done(
        new ClientFault('not MQTT', 'it did not begin with CONNECT; this broker has no TLS or WebSocket'),
      );
    const length = packetLength(bytes);
    if (length > LONGEST_CONNECT)
      return done(
        new ClientFault('large login', `its CONNECT packet is longer than ${LONGEST_CONNECT} bytes`),
      );
    if (bytes.length < length) return done();
    this.#received = undefined;
    this.#resume = () => done(null, bytes.length > length ? bytes.subarray(length) : undefined);
    this.push(bytes.subarray(0, length));
  }
}

/** The length of the packet that `bytes` begin with, or one more than they have if its header is not yet whole. */
function packetLength(bytes: Buffer): number {
  let remaining = 0;
  for (const [index, byte] of bytes.subarray(1, 5).entries()) {
    remaining += (byte & 127) * 128 ** index;
    if (byte < 128) return index + 2 + remaining;
  }
  return bytes.length < 5 ? bytes.length + 1 : Infinity;
}
