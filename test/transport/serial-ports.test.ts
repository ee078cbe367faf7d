import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { serialOutage } from '../../src/transport/serial-faults.js';
import { listPorts, twinWarning } from '../../src/transport/serial-ports.js';
import { watch } from '../sources/harness.js';

vi.mock('serialport', () => {
  throw new Error('No native build was found');
});

/** /dev and /sys as Linux lays them out for these adapters. A later by-id link replaces an earlier one. */
function machine(adapters) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'retegate-root-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const place = (path) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    rmSync(join(root, path), { force: true });
    return join(root, path);
  };
  for (const { tty, socket, face = '00', id, facts } of adapters) {
    const usb = `sys/devices/usb1/${socket}`;
    for (const [name, text] of Object.entries(facts)) writeFileSync(place(`${usb}/${name}`), `${text}\n`);
    writeFileSync(place(`${usb}/${face}/bInterfaceNumber`), face);
    writeFileSync(place(`${usb}/${face}/${tty}/uevent`), '');
    symlinkSync(join(root, usb, face, tty), place(`sys/class/tty/${tty}/device`));
    writeFileSync(place(`dev/${tty}`), '');
    symlinkSync(`../../${tty}`, place(`dev/serial/by-id/${id}`));
    symlinkSync(`../../${tty}`, place(`dev/serial/by-path/usb-${socket}.${face}`));
  }
  return root;
}

describe.skipIf(process.platform !== 'linux')('the list of ports', () => {
  test('names a board by its id, and identical adapters by their sockets', async () => {
    const ch340 = { id: 'usb-1a86_USB_Serial-if00-port0', facts: { idVendor: '1a86', idProduct: '7523' } };
    const uno = {
      idVendor: '2341',
      idProduct: '0043',
      manufacturer: 'Arduino',
      product: 'Uno',
      serial: '75',
    };
    const root = machine([
      { tty: 'ttyACM0', socket: '1-1', id: 'usb-Arduino_Uno_75-if00', facts: uno },
      { tty: 'ttyUSB0', socket: '1-2', ...ch340 },
      { tty: 'ttyUSB1', socket: '1-3', ...ch340 },
    ]);
    expect(await listPorts(root)).toMatchObject([
      {
        path: `${root}/dev/serial/by-id/usb-Arduino_Uno_75-if00`,
        description: 'Arduino Uno',
        usb: '2341:0043',
        twins: [],
      },
      { path: `${root}/dev/serial/by-path/usb-1-2.00`, twins: [`${root}/dev/ttyUSB1`] },
      { path: `${root}/dev/serial/by-path/usb-1-3.00`, twins: [`${root}/dev/ttyUSB0`] },
    ]);
    expect(await twinWarning(`${root}/dev/serial/by-id/${ch340.id}`, root)).toMatch(
      /fits 2 identical adapters.*usb-1-2.00 or .*usb-1-3.00/,
    );
    expect(await twinWarning(`${root}/dev/serial/by-id/usb-Arduino_Uno_75-if00`, root)).toBeUndefined();
  });

  test('does not take the two ports of one adapter for twins', async () => {
    const dual = { socket: '1-1', facts: { idVendor: '0403', idProduct: '6010' } };
    const root = machine([
      { tty: 'ttyUSB0', face: '00', id: 'dual-if00', ...dual },
      { tty: 'ttyUSB1', face: '01', id: 'dual-if01', ...dual },
    ]);
    expect((await listPorts(root)).map((port) => port.twins)).toEqual([[], []]);
  });
});

test('a missing permission is explained with the command that grants it', () => {
  const error = new Error('Error: Permission denied, cannot open /dev/ttyACM9');
  expect(serialOutage(error, '/dev/ttyACM9').remedy).toMatch(/^run `sudo usermod -aG dialout \S+`/);
});

test('a serial binding that does not load is an outage of that source, and MQTT runs', async () => {
  const serial = watch({ serial: '/dev/ttyACM9' });
  const mqtt = watch({ mqtt: 'embedded', listen: 0 }, { transports: serial.transports });
  await expect.poll(() => serial.state).toMatch(/the serial binding does not load on this machine/);
  await expect.poll(() => mqtt.state).toBe('up');
});
