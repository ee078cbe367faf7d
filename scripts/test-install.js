// `npm run test:install [-- library npm debian arm64]`: installs retegate as its users do. See docs/packaging.md.
import { installDependencies, requireDebianPackages, succeeds } from './setup.js';

const CHECKS = {
  library: { needs: [] },
  npm: { needs: [{ name: 'git', program: 'git' }] },
  debian: {
    architecture: 'amd64',
    needs: [
      { name: 'debootstrap', program: 'debootstrap' },
      { name: 'systemd-container', program: 'systemd-nspawn' },
      { name: 'gcc-avr', program: 'avr-gcc' },
      { name: 'avr-libc', file: '/usr/lib/avr/include/avr/io.h' },
      { name: 'arduino-core-avr', file: '/usr/share/arduino/hardware/arduino/avr' },
    ],
  },
  arm64: {
    architecture: 'arm64',
    needs: [
      { name: 'qemu-user-static', program: 'qemu-aarch64-static' },
      { name: 'socat', program: 'socat' },
    ],
  },
};

function refuse(reason) {
  console.error(reason);
  process.exit(2);
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CHECKS);
if (!names.every((name) => Object.hasOwn(CHECKS, name)))
  refuse(`Name any of: ${Object.keys(CHECKS).join(' ')}`);
const architectures = names.flatMap((name) => CHECKS[name].architecture ?? []);
if (architectures.length > 0 && (process.getuid?.() !== 0 || process.arch !== 'x64'))
  refuse('The checks of the Debian packages need root, on an x86-64 machine.');

requireDebianPackages(names.flatMap((name) => CHECKS[name].needs));
installDependencies();
const node = (...args) => succeeds(process.execPath, args, { stdio: 'inherit' });
const files = names.map((name) => `test/install/${name}.check.ts`);
const passed =
  (architectures.length === 0 || node('scripts/package.js', ...architectures)) &&
  node('node_modules/vitest/vitest.mjs', 'run', '--config', 'test/install/vitest.config.js', ...files);
process.exitCode = passed ? 0 : 1;
