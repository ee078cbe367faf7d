import type { EventEmitter } from 'node:events';
import { readSync } from 'node:fs';
import { promisify } from 'node:util';
import { errorCode } from './outage.js';
import { loadSerialBinding, resolvePort } from './serial-faults.js';

export interface PortSettings {
  readonly baudRate: number;
  readonly parity?: 'none' | 'even' | 'odd';
  readonly dataBits?: 7 | 8;
  readonly stopBits?: 1 | 2;
}

/** A serial port from its opening to its closing. */
export interface Port {
  /** What its path resolved to. */
  readonly device: string;
  /** Starts reading. `lost` may be called several times, and is not called for every way of losing a port. */
  read(bytes: (chunk: Buffer) => void, lost: () => void): void;
  write(bytes: Uint8Array | string): Promise<void>;
  /** The device that its path names now, or `undefined` if the port is gone. */
  probe(): Promise<string | undefined>;
  close(): Promise<void>;
}

/** The seam at which the demo puts its simulated board. */
export type PortOpener = (path: string, settings: PortSettings) => Promise<Port>;

interface Pollable {
  readonly fd: number | null;
  readonly poller: Pick<EventEmitter, 'listenerCount'> & {
    once(event: 'readable', listener: (error: Error | null) => void): unknown;
    poll(events?: number): void;
  };
}

/** libuv's flags. */
const [READABLE, WRITABLE] = [1, 2];

/** The library's poller waits only for what was asked last, so a write that had to wait would stop all reading. */
function pollForAll({ poller }: Pollable): void {
  const poll = poller.poll.bind(poller);
  const wanted = (event: string, flag: number) => (poller.listenerCount(event) > 0 ? flag : 0);
  poller.poll = (events = 0) => poll(events | wanted('readable', READABLE) | wanted('writable', WRITABLE));
}

/** What Linux holds for a terminal. */
const CHUNK = 4096;

/**
 * The library reads in Node's thread pool, which costs each line four more wake-ups of a thread, and it spins on the
 * empty reads of a port that was unplugged. The port does not block, so it can be read here.
 */
function readWhenReady(port: Pollable, bytes: (chunk: Buffer) => void, lost: () => void): void {
  pollForAll(port);
  const buffer = Buffer.allocUnsafe(CHUNK);
  const ready = (error: Error | null) => {
    if (error || port.fd === null) return lost();
    let length: number | undefined;
    try {
      length = readSync(port.fd, buffer);
    } catch (failure) {
      if (errorCode(failure) !== 'EAGAIN' && errorCode(failure) !== 'EINTR') return lost();
    }
    if (length === 0) return lost();
    port.poller.once('readable', ready);
    if (length) bytes(Buffer.from(buffer.subarray(0, length)));
  };
  port.poller.once('readable', ready);
}

/** What it throws is for `serialOutage` to explain. */
export const openSerialPort: PortOpener = async (path, settings) => {
  const { SerialPort } = await loadSerialBinding();
  const device = resolvePort(path) ?? path;
  const port = new SerialPort({ path: device, ...settings, autoOpen: false });
  await promisify(port.open.bind(port))();
  return {
    device,
    read(bytes, lost) {
      port.on('error', lost).on('close', lost);
      if (port.port && 'poller' in port.port) readWhenReady(port.port, bytes, lost);
      else port.on('data', bytes);
    },
    write: (bytes) =>
      new Promise((resolve, reject) => port.write(bytes, (error) => (error ? reject(error) : resolve()))),
    async probe() {
      // Any ioctl would show that the device is gone. macOS lacks this one, so there the name's vanishing has to do.
      const baud = process.platform === 'darwin' ? 0 : await port.port?.getBaudRate().catch(() => undefined);
      return baud === undefined ? undefined : resolvePort(path);
    },
    close: () => new Promise((resolve) => (port.isOpen ? port.close(() => resolve()) : resolve())),
  };
};
