// Compiles the sketch with Debian's Arduino packages. Usage: node firmware/build.js [OUTPUT.hex]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const here = fileURLToPath(new URL('.', import.meta.url));
const output = process.argv[2] ?? join(here, 'tsl235r.hex');
const work = mkdtempSync(join(tmpdir(), 'retegate-firmware-'));

try {
  execFileSync(
    'arduino-builder',
    [
      '-compile',
      ...['-hardware', '/usr/share/arduino/hardware'],
      ...['-hardware', '/usr/share/arduino-builder'],
      ...['-tools', '/usr/bin'],
      // A Nano has the same chip and clock, and takes the same image.
      ...['-fqbn', 'arduino:avr:uno'],
      // Debian's core uses this constant, which its compiler does not define for C++.
      ...['-prefs', 'compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__'],
      ...['-build-path', work],
      join(here, 'tsl235r', 'tsl235r.ino'),
    ],
    { stdio: 'inherit' },
  );
  writeFileSync(output, readFileSync(join(work, 'tsl235r.ino.hex'), 'ascii').replaceAll('\r', ''));
} catch (error) {
  console.error(
    error.code === 'ENOENT'
      ? 'The Arduino tools are missing: sudo apt-get install arduino-builder arduino-core-avr gcc-avr avr-libc'
      : 'The firmware did not compile.',
  );
  process.exitCode = 1;
} finally {
  rmSync(work, { recursive: true, force: true });
}
