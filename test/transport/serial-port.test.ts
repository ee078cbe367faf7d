import { expect, it, onTestFinished } from 'vitest';
import { openSerialPort } from '../../src/transport/serial-port.js';
import { startPty } from '../support/pty.js';

async function listenTo(device) {
  const port = await openSerialPort(device.path, { baudRate: 9600 });
  onTestFinished(() => port.close());
  const heard = { text: '', lost: false };
  port.read(
    (chunk) => (heard.text += chunk),
    () => (heard.lost = true),
  );
  return { port, heard };
}

it('goes on reading while a write waits for a device that takes nothing', async () => {
  const device = await startPty({ deaf: true });
  const { port, heard } = await listenTo(device);
  let written = false;
  port.write(Buffer.alloc(1_000_000)).then(
    () => (written = true),
    () => {},
  );
  for (const line of ['one', 'two', 'three']) {
    device.write(line);
    await expect.poll(() => heard.text).toContain(line);
  }
  expect({ written, lost: heard.lost }).toEqual({ written: false, lost: false });
});

it('says by itself that a port is gone, also in mid-flow', async () => {
  const device = await startPty();
  const { heard } = await listenTo(device);
  device.write('line\n'.repeat(100_000));
  await expect.poll(() => heard.text).toContain('line');
  await device.unplug();
  await expect.poll(() => heard.lost).toBe(true);
});
