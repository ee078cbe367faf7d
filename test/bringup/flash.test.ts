import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { explainAvrdude } from '../../src/bringup/avrdude.js';
import { flashImage } from '../../src/demo/simulated-uno.js';
import { openSerialPort } from '../../src/transport/serial-port.js';
import { folderWith, retegate, startDaemon } from '../support/daemon.js';
import { hasProgram } from '../support/programs.js';
import { startPty } from '../support/pty.js';
import { blankUno } from './boards.js';

const flash = (args, options = {}) => retegate(['flash', ...args], { cwd: folderWith(), ...options });

describe.skipIf(!hasProgram('socat', 'avrdude', 'avr-gcc', 'arduino-builder'))('flash', () => {
  test('borrows the port of a running gateway, which then reads the injected frequency', async () => {
    const board = await blankUno({ hertz: 12_000 });
    const alerts = { exact: { when: 'frequency == 12000' } };
    const daemon = await startDaemon({ server: false, sources: { board: { serial: board.path } }, alerts });
    await expect.poll(() => daemon.log).toContain('is up');

    const { status, stdout, stderr } = await daemon.run('flash', board.path);
    expect(stderr).toContain('has lent the port');
    expect({ status, stdout }, stderr).toEqual({
      status: 0,
      stdout: expect.stringMatching(/the sensor gives 1(2000|1999|2001) Hz/),
    });
    const image = flashImage(readFileSync('firmware/tsl235r.hex', 'ascii'));
    expect(board.flash.subarray(0, 4096)).toEqual(image.subarray(0, 4096));
    await expect.poll(() => daemon.events().find(({ rule }) => rule === 'exact')?.kind).toBe('raised');
  });

  test("finds an old Nano's bootloader, and says how to wire a sensor that is missing", async () => {
    const board = await blankUno({ hertz: 0, baud: 57_600 });
    const { status, stdout, stderr } = await flash([board.path]);
    expect(stderr).toMatch(/115200 baud[^]*57600 baud/);
    expect({ status, stdout }, stderr).toEqual({
      status: 0,
      stdout: expect.stringMatching(/no pulses come: wire .* D5/),
    });
  });

  test('gives up on a dead board in its own time, and says what to try', async () => {
    const { status, stderr } = await flash([(await startPty()).path, '--timeout', '500ms']);
    expect({ status, stderr }).toEqual({
      status: 1,
      stderr: expect.stringMatching(/not flashed within 500 ms; check that/),
    });
  });

  test('explains a missing avrdude, a busy port and an absent one', async () => {
    const { path } = await startPty();
    expect((await flash([path], { env: { PATH: folderWith() } })).stderr).toContain(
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
