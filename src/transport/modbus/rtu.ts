import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SerialSettings } from '../options.js';
import type { Outage } from '../outage.js';
import type { SerialLine, SerialUser } from '../serial-line.js';
import { BusDown, loadClient, type Bus, type Client } from './bus.js';

const EXCEPTION = 0x80;
const EXCEPTION_LENGTH = 5;
const WRITE_REPLY_LENGTH = 8;
const LAST_READ_CODE = 4;
const LONGEST_FRAME = 256;

/** A `SerialLine` in the shape that modbus-serial wants of a port: whole replies, one for each request. */
class RtuPort extends EventEmitter {
  readonly isOpen = true;
  readonly #line: SerialLine;
  #request: Buffer | undefined;
  #received = Buffer.alloc(0);
  /** Whether the adapter gives back what it sends. Only a read shows that, since a write's reply may equal its request. */
  #echoes = false;

  constructor(line: SerialLine) {
    super();
    this.#line = line;
  }

  open(done: () => void): void {
    done();
  }

  write(request: Buffer): void {
    this.#request = request;
    this.#received = Buffer.alloc(0);
    // A failed write is followed by the line's `down`.
    this.#line.write(request).catch(() => undefined);
  }

  /** Skips what cannot be the reply: noise as the bus turns round, an adapter's echo, another unit's late answer. */
  receive(chunk: Buffer): void {
    const request = this.#request;
    if (!request) return;
    const received = (this.#received = Buffer.concat([this.#received, chunk]).subarray(-2 * LONGEST_FRAME));
    const [id, code = 0] = request;
    const isRead = code <= LAST_READ_CODE;
    const count = request.readUInt16BE(4);
    const size = code <= 2 ? Math.ceil(count / 8) : count * 2;
    const echoed = isRead || this.#echoes ? received.indexOf(request) : -1;
    if (isRead) this.#echoes = echoed >= 0;
    else if (this.#echoes && echoed < 0) return;
    for (let at = echoed < 0 ? 0 : echoed + request.length; at + EXCEPTION_LENGTH <= received.length; at++) {
      if (received[at] !== id) continue;
      const isReply = received[at + 1] === code && received[at + 2] === (isRead ? size : request[2]);
      if (!isReply && received[at + 1] !== (code | EXCEPTION)) continue;
      const end = at + (!isReply ? EXCEPTION_LENGTH : isRead ? EXCEPTION_LENGTH + size : WRITE_REPLY_LENGTH);
      if (end > received.length) return;
      this.#request = undefined;
      return void this.emit('data', received.subarray(at, end));
    }
  }
}

/** `changed` is called when the port opens or is lost, but for the first time. */
export function rtuBus(line: SerialLine, given: SerialSettings, changed: () => void): Bus {
  const baud = given.baud ?? 9600;
  // Three and a half characters of eleven bits.
  const gap = Math.max(2, Math.ceil(38_500 / baud));
  let port: RtuPort | undefined;
  let state: Client | Outage | undefined;
  let closed = false;
  let reader: SerialUser | undefined;

  const known = loadClient().then(
    (Client) =>
      new Promise<void>((resolve) => {
        if (closed) return;
        const enter = (next: Client | Outage) => {
          const isFirst = state === undefined;
          state = next;
          if (isFirst) resolve();
          else changed();
        };
        reader = {
          opened() {
            const client = new Client((port = new RtuPort(line)));
            client.open(() => enter(client));
          },
          bytes: (chunk) => port?.receive(chunk),
          down: enter,
        };
        line.attach(reader, { ...given, baud });
      }),
  );
  return {
    async ask(request) {
      await known;
      await sleep(gap);
      if ('cause' in state!) throw new BusDown(state);
      return request(state!);
    },
    async close() {
      closed = true;
      if (reader) await line.detach(reader);
    },
  };
}
