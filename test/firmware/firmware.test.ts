import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { flashImage, SimulatedUno } from '../../src/demo/simulated-uno.js';
import { hasProgram } from '../support/programs.js';

const hex = readFileSync('firmware/tsl235r.hex', 'ascii');

function board(hertz) {
  const uno = new SimulatedUno(flashImage(hex));
  uno.shine(hertz);
  expect(uno.run(500).toString()).toBe('# retegate tsl235r firmware 2\r\n');
  return uno;
}

/** The frames of the next seconds, each checked against its checksum. */
function frames(uno, seconds) {
  const lines = uno
    .run(seconds * 1000)
    .toString()
    .split('\r\n');
  return lines
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => {
      const [, body, sum] = /^\$(TSL235R,.*)\*([0-9A-F]{2})$/.exec(line);
      expect(Buffer.from(body).reduce((a, b) => a ^ b)).toBe(parseInt(sum, 16));
      return Object.fromEntries(
        body
          .split(',')
          .slice(1)
          .map((field) => field.split('=')),
      );
    });
}

// Another release of the compiler or the core gives other bytes, which is no fault of the sketch.
function hasPinnedTools() {
  if (!hasProgram('arduino-builder', 'avr-gcc')) return false;
  return execFileSync('avr-gcc', ['-dumpversion'], { encoding: 'utf8' }).trim() === '5.4.0';
}

describe('the firmware', () => {
  test.skipIf(!hasProgram('arduino-builder', 'avr-gcc'))(
    'builds from its sketch to the committed image',
    () => {
      const folder = mkdtempSync(join(tmpdir(), 'retegate-firmware-'));
      onTestFinished(() => rmSync(folder, { recursive: true }));
      execFileSync(process.execPath, ['firmware/build.js', join(folder, 'built.hex')]);
      const built = readFileSync(join(folder, 'built.hex'), 'ascii');
      if (hasPinnedTools()) expect(built).toBe(hex);
      const uno = new SimulatedUno(flashImage(built));
      uno.shine(12_000);
      expect(frames(uno, 2.5).at(-1)).toMatchObject({ hz: '12000.00' });
    },
  );

  test.each([100, 12_345, 65_536, 250_000, 499_000])('counts %d Hz to within one pulse', (hertz) => {
    const [, frame] = frames(board(hertz), 2);
    expect(frame).toMatchObject({ seq: '1', gate: '1000', sensor: 'ok', out: '0' });
    expect(Math.abs(frame.hz - hertz)).toBeLessThanOrEqual(1);
  });

  test('still counts above 500 kHz, and says that the sensor is saturated', () => {
    const [, frame] = frames(board(500_010), 2);
    expect(frame.sensor).toBe('saturated');
    expect(Math.abs(frame.hz - 500_010)).toBeLessThanOrEqual(1);
  });

  test('lengthens the gate in the dark, and answers at once when the light is back', () => {
    const uno = board(0.4);
    const night = frames(uno, 14);
    expect(night.map((frame) => frame.sensor)).toEqual(night.map(() => 'ok'));
    expect(night.at(-1)).toMatchObject({ hz: '0.40', gate: '10000' });
    uno.shine(5000);
    expect(frames(uno, 2).at(-1)).toMatchObject({ hz: '5000.00', gate: '1000' });
    uno.shine(25);
    expect(frames(uno, 6).at(-1)).toMatchObject({ hz: '25.00', gate: '4000' });
  });

  test('never takes a broken wire for night, and recovers when it is mended', () => {
    const uno = board(5000);
    uno.shine(0);
    const [partial, ...broken] = frames(uno, 12);
    expect(partial.sensor).toBe('ok');
    expect(broken.map(({ seq, sensor, hz }) => [seq, sensor, hz])).toEqual([
      ['1', 'silent', undefined],
      ['2', 'silent', undefined],
    ]);
    uno.shine(5000);
    expect(frames(uno, 2).at(-1)).toMatchObject({ sensor: 'ok', hz: '5000.00' });
  });

  test.each([
    ['R1\n', true],
    ['R1', true],
    ['R1\r\nR0\r\n', false],
    ['R0R1', true],
    ['ERROR1 r1 R2\n', false],
    ['\xff\xfe noise\nR1\n', true],
  ])('leaves its output after %j at %s', (text, on) => {
    const uno = board(1000);
    uno.receive(Buffer.from(text, 'latin1'));
    expect(frames(uno, 1)[0].out).toBe(on ? '1' : '0');
    expect(uno.output).toBe(on);
  });

  test.each([
    ['R1 1\n', false],
    ['R1\t 1', false],
    ['R1 0\n', false],
    ['R1 9R0', false],
    ['R1 R0\n', false],
    ['R0 5\n', false],
    ['R1 10\n', true],
    ['R1 1\nR1\n', true],
    ['R1\n1\n', true],
    ['R1 4294967297\n', true],
  ])('has its output, over a second after %j, at %s', (text, on) => {
    const uno = board(0);
    uno.receive(text);
    uno.run(1100);
    expect(uno.output).toBe(on);
  });

  test('counts a limit from the last command, past the range of 16 bits, and reports its end', () => {
    const uno = board(100);
    uno.receive('R1 2\n');
    uno.run(1500);
    uno.receive('R1 66\n');
    uno.run(65_990);
    expect(uno.output).toBe(true);
    uno.run(20);
    expect(uno.output).toBe(false);
    expect(frames(uno, 1.5).at(-1).out).toBe('0');
  });

  test('is reset by the watchdog when it hangs, and comes back with its id and its output off', () => {
    const uno = board(1000);
    uno.receive('R1\n');
    const before = frames(uno, 6);
    expect(before.map((frame) => frame.seq)).toEqual(['0', '1', '2', '3', '4', '5']);
    const lastWord = uno.cpu.progMem.length - 1;
    uno.cpu.progMem[lastWord] = 0xcfff; // A jump to itself.
    uno.cpu.pc = lastWord;
    expect(frames(uno, 5)).toMatchObject([{ seq: '0', id: before[0].id, out: '0' }]);
    expect(before[0].id).toMatch(/^(?!ffff)[0-9a-f]{4}$/);
  });
});
