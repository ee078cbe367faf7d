// The two ways to reach Modbus units. modbus-serial builds and checks the frames; these keep it connected.
import { EventEmitter } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { SerialSettings } from '../../transport/options.js';
import { errorCode, errorText, networkOutage, RETRY_DELAY, type Outage } from '../../transport/outage.js';
import type { SerialLine, SerialUser } from '../../transport/serial-line.js';

export type Client = import('modbus-serial/ModbusRTU.js').ModbusRTU;

export interface BusUser {
  /** The bus is connected, and `client` can be used until `down` is called. */
  up(client: Client): void;
  /** The bus is disconnected. Without an `outage`, it is only reconnecting. */
  down(outage?: Outage): void;
}

export interface Bus {
  /** The silence that must come before a request, in milliseconds. */
  readonly gap: number;
  /** Called when no unit has answered for a whole round, since the connection may have died unnoticed. */
  reconnect?(): void;
  close(): Promise<void>;
}

async function loadClient(): Promise<new (port?: RtuPort) => Client> {
  return (await import('modbus-serial')).default as unknown as new (port?: RtuPort) => Client;
}

const CONNECT_TIMEOUT = 4000;

export function tcpBus(address: { host: string; port: number }, user: BusUser): Bus {
  const name = `${address.host}:${address.port}`;
  let socket: Socket | undefined;
  let timer: NodeJS.Timeout | undefined;
  let closed = false;
  let reconnecting = false;

  async function open(): Promise<void> {
    const Client = await loadClient();
    if (closed) return;
    let failure: unknown = { code: 'ECONNRESET' };
    let since = Infinity;
    reconnecting = false;
    const current = (socket = connect({ ...address, noDelay: true }));
    timer = setTimeout(
      () => current.destroy(Object.assign(new Error(), { code: 'ETIMEDOUT' })),
      CONNECT_TIMEOUT,
    );
    current.on('error', (error) => (failure = error));
    current.once('connect', () => {
      clearTimeout(timer);
      since = performance.now();
      const client = new Client();
      client.linkTCP(current, { port: address.port }, () => user.up(client));
      guardData(current);
    });
    current.once('close', () => {
      clearTimeout(timer);
      if (closed) return;
      timer = setTimeout(() => void open(), RETRY_DELAY);
      // Many devices hang up on an idle connection. That is no outage unless the next one fails.
      const served = current.bytesRead > 0 || performance.now() - since > RETRY_DELAY;
      if (reconnecting || (served && errorCode(failure) === 'ECONNRESET')) return user.down();
      user.down(networkOutage(failure, name));
    });
  }

  void open();
  return {
    gap: 0,
    reconnect() {
      reconnecting = true;
      socket?.destroy();
    },
    close() {
      closed = true;
      clearTimeout(timer);
      socket?.destroy();
      return Promise.resolve();
    },
  };
}

/** modbus-serial throws on data that is not Modbus. This makes that close the connection, and not end the process. */
function guardData(socket: Socket): void {
  const listeners = socket.listeners('data') as ((chunk: Buffer) => void)[];
  socket.removeAllListeners('data').on('data', (chunk: Buffer) => {
    try {
      for (const listener of listeners) listener(chunk);
    } catch (error) {
      socket.destroy(new Error(`its answer is not Modbus TCP (${errorText(error)})`));
    }
  });
}

const EXCEPTION = 0x80;
const EXCEPTION_LENGTH = 5;
const LONGEST_FRAME = 256;

/** A `SerialLine` in the shape that modbus-serial wants of a port: whole replies, one for each request. */
class RtuPort extends EventEmitter {
  readonly isOpen = true;
  readonly #line: SerialLine;
  #request: Buffer | undefined;
  #received = Buffer.alloc(0);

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
    const count = request.readUInt16BE(4);
    const size = code <= 2 ? Math.ceil(count / 8) : count * 2;
    const echoed = received.indexOf(request);
    for (let at = echoed < 0 ? 0 : echoed + request.length; at + EXCEPTION_LENGTH <= received.length; at++) {
      if (received[at] !== id) continue;
      const isReply = received[at + 1] === code && received[at + 2] === size;
      if (!isReply && received[at + 1] !== (code | EXCEPTION)) continue;
      const end = at + EXCEPTION_LENGTH + (isReply ? size : 0);
      if (end > received.length) return;
      this.#request = undefined;
      return void this.emit('data', received.subarray(at, end));
    }
  }
}

export function rtuBus(line: SerialLine, given: SerialSettings, user: BusUser): Bus {
  const baud = given.baud ?? 9600;
  let port: RtuPort | undefined;
  let closed = false;
  let reader: SerialUser | undefined;
  void loadClient().then((Client) => {
    if (closed) return;
    reader = {
      opened() {
        const client = new Client((port = new RtuPort(line)));
        client.open(() => user.up(client));
      },
      bytes: (chunk) => port?.receive(chunk),
      down: (outage) => user.down(outage),
    };
    line.attach(reader, { ...given, baud });
  });
  return {
    // Three and a half characters of eleven bits.
    gap: Math.max(2, Math.ceil(38_500 / baud)),
    async close() {
      closed = true;
      if (reader) await line.detach(reader);
    },
  };
}
