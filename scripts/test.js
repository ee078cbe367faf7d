// `npm test`: installs what is lacking, builds and runs the tests. Arguments go to vitest.
import { hasMicromamba, installNtfy } from './ntfy.js';
import { build, installDebianPackages, installDependencies, succeeds, unpackDebianProgram } from './setup.js';

const PACKAGES = [
  { name: 'socat', program: 'socat', tests: 'serial ports, Modbus RTU and the daemon end to end' },
  { name: 'mosquitto', program: 'mosquitto', tests: 'MQTT and the daemon end to end' },
  { name: 'openssl', program: 'openssl', tests: 'TLS' },
  { name: 'gcc-avr', program: 'avr-gcc', tests: 'building the firmware' },
  { name: 'avr-libc', file: '/usr/lib/avr/include/avr/io.h', tests: 'building the firmware' },
  {
    name: 'arduino-core-avr',
    file: '/usr/share/arduino/hardware/arduino/avr',
    tests: 'building the firmware',
  },
  { name: 'arduino-builder', program: 'arduino-builder', tests: 'building the firmware' },
  { name: 'avrdude', program: 'avrdude', tests: '`flash`' },
  { name: 'systemd', program: 'systemd-analyze', tests: 'the unit' },
  { name: 'chromium', program: 'chromium', tests: 'the web page' },
  { name: 'nats-server', program: 'nats-server', tests: 'NATS and the fleet' },
];

const INFLUXDB = { name: 'influxdb', program: 'influxd', tests: '`format: influx`' };

installDependencies();
const missing = installDebianPackages(PACKAGES);
if (!unpackDebianProgram(INFLUXDB)) missing.push(INFLUXDB);
const skipped = missing.map(({ name, tests }) => `  ${name} is missing: the tests of ${tests}`).join('\n');
if (missing.length > 0 && process.env.CI) {
  console.error(`Under CI no test may be skipped, but these would be:\n${skipped}`);
  process.exit(1);
}
const withoutNtfy = installNtfy();
if (withoutNtfy && process.env.CI && (hasMicromamba() || process.env.RETEGATE_NTFY)) {
  console.error(`Under CI the tests that go through a real ntfy server may not be skipped: ${withoutNtfy}`);
  process.exit(1);
}
build();
const passed = succeeds(
  process.execPath,
  ['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)],
  {
    stdio: 'inherit',
  },
);
if (missing.length > 0) console.error(`Skipped, since a program could not be installed:\n${skipped}`);
if (withoutNtfy) console.error(`Skipped the tests that go through a real ntfy server: ${withoutNtfy}`);
process.exitCode = passed ? 0 : 1;
