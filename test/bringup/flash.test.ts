import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { explainAvrdude } from '../../src/bringup/avrdude.js';
import { flashImage } from '../../src/demo/simulated-uno.js';
import { startDaemon } from '../../src/gateway/daemon.js';
import { createLog } from '../../src/gateway/log.js';
import { openSerialPort } from '../../src/transport/serial-port.js';
import { hasProgram } from '../support/programs.js';
import { startPty } from '../support/pty.js';
import { blankUno, retegate, workFolder } from './bench-top.js';

const flash = (args, options = {}) => retegate(['flash', ...args], { cwd: workFolder(), ...options });

describe.skipIf(!hasProgram('socat', 'avrdude', 'avr-gcc', 'arduino-builder'))('flash', () => {
  test('borrows the port of a running gateway, which then reads the injected frequency', async () => {
    const board = await blankUno({ hertz: 12_000 });
    const file = join(workFolder(), 'retegate.yaml');
    writeFileSync(file, `commit: 100ms\nserver: false\nsources: { board: { serial: "${board.path}" } }\n`);
    const daemon = await startDaemon({ file, log: createLog({ level: 'silent' }) });
    onTestFinished(() => daemon.stop());
    const readings = [];
    daemon.gateway.listen({ readings: (some) => readings.push(...some) });
    await expect.poll(() => daemon.transports.line(board.path).isOpen).toBe(true);

    const { status, stdout, stderr } = await flash([board.path, '-c', file]);
    expect(stderr).toContain('has lent the port');
    expect({ status, stdout }).toEqual({
      status: 0,
      stdout: expect.stringMatching(/the sensor gives 1(2000|1999|2001) Hz/),
    });
    const image = flashImage(readFileSync('firmware/tsl235r.hex', 'ascii'));
    expect(board.flash.subarray(0, 4096)).toEqual(image.subarray(0, 4096));
    await expect
      .poll(() => readings.findLast(({ property }) => property === 'frequency')?.value)
      .toBe(12_000);
  });

  test("finds an old Nano's bootloader, and says how to wire a sensor that is missing", async () => {
    const board = await blankUno({ hertz: 0, baud: 57_600 });
    const { status, stdout, stderr } = await flash([board.path]);
    expect(stderr).toMatch(/115200 baud[^]*57600 baud/);
    expect({ status, stdout }).toEqual({
      status: 0,
      stdout: expect.stringMatching(/no pulses come: wire .* D5/),
    });
  });

  test('gives up on a dead board in its own time, and says what to try', async () => {
    const { status, stderr } = await flash([(await startPty()).path, '--timeout', '500ms']);
    expect({ status, stderr }).toEqual({
      status: 1,
      stderr: expect.stringMatching(/not flashed within 500ms; check that/),
    });
  });

  test('explains a missing avrdude, a busy port and an absent one', async () => {
    const { path } = await startPty();
    expect((await flash([path], { env: { PATH: workFolder() } })).stderr).toContain(
      'sudo apt install avrdude',
    );
    const port = await openSerialPort(path, { baudRate: 9600 });
    onTestFinished(port.close);
    expect((await flash([path])).stderr).toMatch(/is busy.*close the serial monitor/);
    expect(await flash([`${path}-not`])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/is not there/),
    });
  });
});

test("avrdude's complaints become remedies", () => {
  expect(explainAvrdude('avrdude error: expected signature for ATmega328P is 1E 95 0F')).toMatch(
    /not an ATmega328P/,
  );
  expect(explainAvrdude('avrdude error: verification mismatch')).toMatch(/another USB cable/);
  expect(explainAvrdude('ioctl("TIOCMGET"): no\nsomething new\n')).toMatch(
    /try again. It said:\nsomething new$/,
  );
});
