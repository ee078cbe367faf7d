import { randomBytes } from 'node:crypto';
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import type { CountRefusal } from '../model/refusals.js';
import { ClientFault, LoginGate } from './login-gate.js';
import { PacketLimiter } from './packet-limiter.js';

/** What a write that waits in a socket costs beyond its bytes. */
const WRITE_OVERHEAD = 200;
/** A payload of this size is not copied for each subscriber. */
const LARGE = 4096;

export interface ConnectionLimits {
  readonly payload: () => number;
  /** The most bytes that may wait for the client to read them. */
  readonly backlog: () => number;
}

/**
 * One client's socket, as aedes sees it. Aedes holds every publisher back until each subscriber has taken its message,
 * so this stream takes all writes at once, and drops the client that lets too many of them wait.
 */
export class BrokerConnection extends Duplex {
  readonly socket: Socket;
  /** The topic filters that the client has subscribed to. */
  readonly filters = new Set<string>();
  /** Names the client's session. One that outlasts its connections has no other name than the client's id. */
  session = '';
  readonly #address: string | undefined;
  readonly #gate = new LoginGate();
  readonly #limiter: PacketLimiter;
  readonly #limits: ConnectionLimits;
  readonly #refused: CountRefusal;
  #waitingWrites = 0;
  #isCounted = false;

  constructor(socket: Socket, limits: ConnectionLimits, refused: CountRefusal) {
    super({ writableHighWaterMark: Number.MAX_SAFE_INTEGER });
    this.socket = socket;
    this.#address = socket.remoteAddress;
    this.#limits = limits;
    this.#refused = refused;
    const [gate, limiter] = [this.#gate, (this.#limiter = new PacketLimiter(limits.payload))];
    // What a client sent just before it left must still be read, so the filters are ended and not destroyed.
    socket.on('error', () => undefined).on('close', () => gate.end());
    socket.pipe(gate, { end: false }).pipe(limiter);
    limiter.on('data', (chunk) => this.push(chunk) || limiter.pause()).on('end', () => this.push(null));
    for (const filter of [gate, limiter]) filter.on('error', (error) => this.destroy(error));
  }

  /** The client asks for a session that ends with this connection. */
  beginCleanSession(): void {
    this.session = randomBytes(9).toString('base64');
  }

  loggedIn(): void {
    this.#gate.open();
  }

  /** Counts why the connection ends. Only the first cause counts, since others follow from it. */
  countEnd(cause: string, detail: string): void {
    if (!this.#isCounted) this.#refused(cause, this.#address, detail);
    this.#isCounted = true;
  }

  /** Counts a request that is refused while the connection goes on. */
  countRefusal(cause: string, detail: string): void {
    this.#refused(cause, this.#address, detail);
  }

  override _read(): void {
    this.#limiter.resume();
  }

  override _writev(chunks: { chunk: Buffer }[], done: (error?: Error) => void): void {
    const { socket } = this;
    if (!socket.writable) return done();
    if (socket.writableLength + this.#waitingWrites * WRITE_OVERHEAD > this.#limits.backlog())
      return done(new ClientFault('limits.subscriber_lag', 'it did not read what it was sent'));
    const parts = chunks.map(({ chunk }) => chunk);
    const payload = parts.at(-1)!.length >= LARGE ? parts.splice(-1) : [];
    for (const bytes of [Buffer.concat(parts), ...payload]) {
      this.#waitingWrites++;
      socket.write(bytes, this.#written);
    }
    done();
  }

  readonly #written = () => void this.#waitingWrites--;

  override _final(done: () => void): void {
    this.socket.end(done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.socket.destroy();
    done(error);
  }
}
