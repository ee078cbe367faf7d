import { promisify } from 'node:util';
import { loadSerialBinding, resolvePort } from './serial-faults.js';
import { readPort } from './serialport-adapter.js';

export interface PortSettings {
  readonly baudRate: number;
  readonly parity?: 'none' | 'even' | 'odd';
  readonly dataBits?: 7 | 8;
  readonly stopBits?: 1 | 2;
}

/** A serial port from its opening to its closing. */
export interface Port {
  /** The device that the port's path resolved to when it was opened. */
  readonly device: string;
  /** Starts reading. `lost` may be called several times, and is not called for every way of losing a port. */
  read(bytes: (chunk: Buffer) => void, lost: () => void): void;
  write(bytes: Uint8Array | string): Promise<void>;
  /** The device that its path names now, or `undefined` if the port is gone. */
  probe(): Promise<string | undefined>;
  close(): Promise<void>;
}

/** Opens a port. The demo passes its own, which gives a simulated board. */
export type PortOpener = (path: string, settings: PortSettings) => Promise<Port>;

/** Opens a real port. Pass what it throws to `serialOutage` for an explanation. */
export const openSerialPort: PortOpener = async (path, settings) => {
  const { SerialPort } = await loadSerialBinding();
  const device = resolvePort(path) ?? path;
  const port = new SerialPort({ path: device, ...settings, autoOpen: false });
  await promisify(port.open.bind(port))();
  return {
    device,
    read(bytes, lost) {
      port.on('error', lost).on('close', lost);
      readPort(port, bytes, lost);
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
