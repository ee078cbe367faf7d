/**
 * Everything that relies on the internals of serialport, written against version 13. Each function says why it is
 * needed and what to check at an upgrade. Then run test/transport/serial-port.test.ts.
 */
import type { EventEmitter } from 'node:events';
import { readSync } from 'node:fs';
import type { SerialPort } from 'serialport';
import { errorCode } from './outage.js';

/** What is used here of the library's binding for Linux and macOS. */
interface UnixBinding {
  readonly fd: number | null;
  readonly poller: Pick<EventEmitter, 'listenerCount'> & {
    once(event: 'readable', listener: (error: Error | null) => void): unknown;
    poll(events?: number): void;
  };
}

/** libuv's flags for what to poll. */
const [READABLE, WRITABLE] = [1, 2];

/**
 * Makes the poller wait for every event that has a listener. The library's waits only for the one that was asked for
 * last, so a write that had to wait would stop all reading.
 *
 * At an upgrade, check in @serialport/bindings-cpp whether `Poller.poll` still replaces the earlier flags.
 */
function pollForAll({ poller }: UnixBinding): void {
  const poll = poller.poll.bind(poller);
  const wanted = (event: string, flag: number) => (poller.listenerCount(event) > 0 ? flag : 0);
  poller.poll = (events = 0) => poll(events | wanted('readable', READABLE) | wanted('writable', WRITABLE));
}

/** The size of Linux's input buffer for a terminal. */
const CHUNK = 4096;

/**
 * Reads an open port on the main thread, whenever its poller says that there are bytes. The library reads in Node's
 * thread pool, which costs each line four more wake-ups of a thread, and it spins on the empty reads of a port that
 * was unplugged. A binding with no poller, as on Windows, is read in the library's way.
 *
 * At an upgrade, check that the binding still has `fd` and `poller`, and still opens the port with O_NONBLOCK.
 */
export function readPort(port: SerialPort, bytes: (chunk: Buffer) => void, lost: () => void): void {
  if (!port.port || !('poller' in port.port)) return void port.on('data', bytes);
  const binding: UnixBinding = port.port;
  pollForAll(binding);
  const buffer = Buffer.allocUnsafe(CHUNK);
  const ready = (error: Error | null) => {
    if (error || binding.fd === null) return lost();
    let length: number | undefined;
    try {
      length = readSync(binding.fd, buffer);
    } catch (failure) {
      if (errorCode(failure) !== 'EAGAIN' && errorCode(failure) !== 'EINTR') return lost();
    }
    if (length === 0) return lost();
    binding.poller.once('readable', ready);
    if (length) bytes(Buffer.from(buffer.subarray(0, length)));
  };
  binding.poller.once('readable', ready);
}
