// Finds serial ports from /dev and /sys. The library's own list needs udevadm, which small systems lack.
import { readdir, readFile, realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { loadSerialBinding } from './serial-faults.js';

export interface PortInfo {
  /** The kernel's name, which may change at the next boot. */
  readonly device: string;
  /** The name to put in a configuration. */
  readonly path: string;
  readonly byId?: string;
  readonly byPath?: string;
  /** The USB vendor and product, such as `2341:0043`. It is absent unless the port is on USB. */
  readonly usb?: string;
  readonly description?: string;
  readonly serialNumber?: string;
  /** The other ports that would get the same by-id name. */
  readonly twins: readonly string[];
}

const PLUGGED = /^tty(USB|ACM)\d+$/;
/** The built-in ports that are listed: a Pi's header pins, and Bluetooth. The others are mostly absent or consoles. */
const BUILT_IN = /^(ttyAMA\d+|serial[01]|rfcomm\d+)$/;

const names = (folder: string) => readdir(folder).catch(() => []);
const resolved = (path: string) => realpath(path).catch(() => undefined);

/** The ports that a device may be on, USB ones first. `root` is where /dev and /sys are found. */
export async function listPorts(root = '/'): Promise<PortInfo[]> {
  const ports = process.platform === 'linux' ? await linuxPorts(root) : await libraryPorts();
  const order = new Intl.Collator('en', { numeric: true });
  return ports
    .map(({ identity, ...port }) => {
      const alike = ports.filter(
        (other) => port.usb && other.identity === identity && other.device !== port.device,
      );
      const twins = alike.map((other) => other.device);
      return {
        ...port,
        twins,
        path: (twins.length > 0 ? undefined : port.byId) ?? port.byPath ?? port.device,
      };
    })
    .sort((a, b) => Number(!a.usb) - Number(!b.usb) || order.compare(a.device, b.device));
}

/** The warning for a port that is named by an id which several adapters share, if it is. */
export async function twinWarning(path: string, root = '/'): Promise<string | undefined> {
  if (!path.includes('/serial/by-id/')) return undefined;
  const ports = await listPorts(root).catch(() => []);
  const port = ports.find(({ byId }) => byId === path);
  if (!port || port.twins.length === 0) return undefined;
  const choices = ports.filter(({ device }) => device === port.device || port.twins.includes(device));
  return (
    `${path} fits ${choices.length} identical adapters, and which one it names is chance; ` +
    `name the USB socket instead: ${choices.map((choice) => choice.path).join(' or ')}`
  );
}

type Found = Omit<PortInfo, 'path' | 'twins'> & { readonly identity?: string };

async function linuxPorts(root: string): Promise<Found[]> {
  const dev = join(root, 'dev');
  const byId = await linksIn(join(dev, 'serial/by-id'));
  const byPath = await linksIn(join(dev, 'serial/by-path'));
  const devices = new Set([...byId.keys(), ...byPath.keys()]);
  for (const name of await names(dev)) {
    const device = PLUGGED.test(name) || BUILT_IN.test(name) ? await resolved(join(dev, name)) : undefined;
    if (device) devices.add(device);
  }
  return Promise.all(
    [...devices].map(async (device) => ({
      device,
      byId: byId.get(device),
      byPath: byPath.get(device),
      ...(await usbFacts(root, basename(device))),
    })),
  );
}

/** For each device, the first link to it in name order. */
async function linksIn(folder: string): Promise<Map<string, string>> {
  const links = new Map<string, string>();
  for (const name of (await names(folder)).sort()) {
    const device = await resolved(join(folder, name));
    if (device && !links.has(device)) links.set(device, join(folder, name));
  }
  return links;
}

/** Reads a port's USB details, by climbing in /sys from the tty through its USB interface to the USB device. */
async function usbFacts(root: string, tty: string): Promise<Partial<Found>> {
  let folder = await resolved(join(root, 'sys/class/tty', tty, 'device'));
  let face: string | undefined;
  for (let level = 0; folder !== undefined && level < 4; level++, folder = dirname(folder)) {
    const here = folder;
    const fact = (name: string) =>
      readFile(join(here, name), 'utf8').then(
        (text) => text.trim() || undefined,
        () => undefined,
      );
    face ??= await fact('bInterfaceNumber');
    const [vendor, model, maker, product, serialNumber] = await Promise.all(
      ['idVendor', 'idProduct', 'manufacturer', 'product', 'serial'].map(fact),
    );
    if (vendor === undefined) continue;
    const usb = `${vendor}:${model}`;
    const description = [maker, product].filter(Boolean).join(' ') || undefined;
    return {
      usb,
      description,
      serialNumber,
      identity: JSON.stringify([usb, description, serialNumber, face]),
    };
  }
  return {};
}

async function libraryPorts(): Promise<Found[]> {
  const { SerialPort } = await loadSerialBinding();
  return (await SerialPort.list()).map((port) => ({
    device: port.path,
    identity: port.path,
    usb: port.vendorId && `${port.vendorId}:${port.productId}`,
    description: port.manufacturer,
    serialNumber: port.serialNumber,
  }));
}
