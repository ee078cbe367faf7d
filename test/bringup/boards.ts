// Boards on ptys, as a user would plug them in.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { flashImage, SimulatedUno } from '../../src/demo/simulated-uno.js';
import { folderWith } from '../support/daemon.js';
import { startPty } from '../support/pty.js';

/** A pty moves bytes at any baud rate, but it remembers the one that it was given. */
export const baudOf = (path) => Number(execFileSync('stty', ['-F', path, 'speed']));

export function every(milliseconds, run) {
  const timer = setInterval(run, milliseconds);
  onTestFinished(() => clearInterval(timer));
}

const BOOTLOADER = 0x7e00;
const [MCUSR, EXTERNAL_RESET, SPMCSR] = [0x54, 2, 0x57];
const PAGE = 128;
const LEAVE_PROGRAMMING = 'Q ';
/** avrdude begins with two requests whose answers it throws away, unless a busy machine makes them late. */
const UNANSWERED_BYTES = 4;

/** Debian's own image of Optiboot runs past the end of flash, so it is built from its source. */
function optiboot() {
  const cwd = folderWith();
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
export async function blankUno({ hertz, baud = 115_200 }, plug = startPty) {
  const pty = await plug();
  const flash = flashImage(optiboot());
  const uno = new SimulatedUno(flash);
  uno.shine(hertz);
  let boot;
  let finished = false;
  let toSkip = UNANSWERED_BYTES;
  pty.onData((chunk) => {
    if (!boot && baudOf(pty.path) !== baud) return pty.write(Buffer.alloc(4));
    const bytes = chunk.subarray(toSkip);
    toSkip -= chunk.length - bytes.length;
    if (bytes.length === 0) return;
    if (!boot) {
      boot = uno.cpu;
      boot.pc = BOOTLOADER / 2;
      boot.data[MCUSR] = EXTERNAL_RESET;
      allowSelfProgramming(boot, flash);
      uno.run(1);
    }
    uno.receive(bytes);
    pty.write(uno.run(bytes.length > 4 ? 15 : 1));
    finished = bytes.toString() === LEAVE_PROGRAMMING;
  });
  every(50, () => finished && pty.write(uno.run(500)));
  return { path: pty.path, flash, uno };
}
