// What lies on the bench when a user first runs the program: a folder to work in, and boards on ptys.
import { execFile, execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { flashImage, SimulatedUno } from '../../src/demo/simulated-uno.js';
import { startPty } from '../support/pty.js';

export const PROGRAM = resolve('dist/cli/main.js');

export function workFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'retegate-bench-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function retegate(args, options = {}) {
  return new Promise((done) => {
    const child = execFile(process.execPath, [PROGRAM, ...args], options, (_error, stdout, stderr) =>
      done({ status: child.exitCode, stdout, stderr }),
    );
  });
}

/** A pty moves bytes at any baud rate, but it remembers the one that it was given. */
export const baudOf = (path) => Number(execFileSync('stty', ['-F', path, 'speed']));

export function every(milliseconds, run) {
  const timer = setInterval(run, milliseconds);
  onTestFinished(() => clearInterval(timer));
}

const BOOTLOADER = 0x7e00;
const [MCUSR, EXTERNAL_RESET, SPMCSR] = [0x54, 2, 0x57];
const PAGE = 128;

/** Debian's own image of Optiboot runs past the end of flash, so it is built from its source. */
function optiboot() {
  const cwd = workFolder();
  const source = '/usr/share/arduino/hardware/arduino/avr/bootloaders/optiboot/optiboot.c';
  const flags = `-Os -fno-inline-small-functions -fno-split-wide-types -mmcu=atmega328p -DF_CPU=16000000L
    -DLED_START_FLASHES=0 -DBAUD_RATE=115200 -nostartfiles -nostdlib
    -Wl,--section-start=.text=0x7e00,--section-start=.version=0x7ffe,--relax,--gc-sections`;
  execFileSync('avr-gcc', [...flags.split(/\s+/), '-o', 'boot.elf', source], { cwd, stdio: 'ignore' });
  execFileSync('avr-objcopy', ['-j', '.text', '-O', 'ihex', 'boot.elf', 'boot.hex'], { cwd });
  return readFileSync(join(cwd, 'boot.hex'), 'ascii');
}

/** avr8js lacks SPM. Its operands are in place when the control register is written, so the work is done then. */
function allowSelfProgramming(cpu, flash) {
  const page = new Uint8Array(PAGE);
  cpu.writeHooks[SPMCSR] = (operation) => {
    const address = cpu.dataView.getUint16(30, true);
    if (operation === 1) page.set(cpu.data.subarray(0, 2), address % PAGE);
    if (operation === 5) flash.set(page, address - (address % PAGE));
    return true;
  };
}

/**
 * An Uno with only its bootloader, which understands nothing but `baud`. A pty has no reset line, so the first byte
 * resets the board. In the bootloader its time passes only when it is spoken to, so a slow machine cannot time out.
 */
export async function blankUno({ hertz, baud = 115_200 }) {
  const pty = await startPty();
  const flash = flashImage(optiboot());
  const uno = new SimulatedUno(flash);
  uno.shine(hertz);
  let boot;
  pty.onData((bytes) => {
    if (!boot && baudOf(pty.path) !== baud) return pty.write(Buffer.alloc(4));
    if (!boot) {
      boot = uno.cpu;
      boot.pc = BOOTLOADER / 2;
      boot.data[MCUSR] = EXTERNAL_RESET;
      allowSelfProgramming(boot, flash);
      uno.run(1);
    }
    uno.receive(bytes);
    pty.write(uno.run(bytes.length > 4 || bytes[0] === 0x51 ? 40 : 5));
  });
  every(50, () => boot && uno.cpu !== boot && pty.write(uno.run(250)));
  return { path: pty.path, flash };
}
