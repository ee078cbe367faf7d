import { expect, test } from 'vitest';
import { z } from 'zod';
import { checkSharing } from '../../src/sources/options.js';
import { sameTransport } from '../../src/sources/sources.js';
import { sourceSchema } from './harness.js';

const units = (register) => ({ meter: { registers: { x: register } } });
const faults = (schema, value) =>
  schema.safeParse(value).error?.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);

test.each([
  [{}, /^: a source needs one of the keys serial, mqtt/],
  [{ serial: '/dev/x', mqtt: 'embedded' }, /^mqtt: a source has one transport/],
  [{ mqtt: 'embedded', baud: 9600 }, /^baud: `baud` is for serial and modbus sources/],
  [{ mqtt: 'localhost:1883' }, /^mqtt: must be `embedded`, or a URL/],
  [{ mqtt: 'mqtt://a', ca: 'ca.pem' }, /^ca: `ca` needs TLS/],
  [{ mqtt: 'mqtts://a', cert: 'me.pem' }, /^cert: .* both `cert` and `key`/],
  [{ mqtt: 'mqtt://a', password: 'x' }, /^password: a password needs a `username`/],
  [{ mqtt: 'mqtt://a', username: 'me', password: 123 }, /^password: must be text/],
  [{ mqtt: 'embedded', listen: '0.0.0.0:1883' }, /^listen: .* needs a `password`/],
  [{ mqtt: 'embedded', listen: '127.0.0.1.example.org:1883' }, /^listen: .* needs a `password`/],
  [{ mqtt: 'embedded', listen: 70_000 }, /^listen: expected a port/],
  [{ modbus: '/dev/x' }, /^modbus: .* needs `units`/],
  [{ modbus: 'meter:502', units: units({ address: 0 }) }, /^modbus: expected a serial port/],
  [{ modbus: 'tcp://a', baud: 9600, units: units({ address: 0 }) }, /^baud: .* not for Modbus TCP/],
  [{ modbus: '/dev/x', units: units({ address: 0, table: 'coil', type: 'int16' }) }, /x.type: a single bit/],
  [{ modbus: '/dev/x', units: units({ address: 65_535, type: 'float32' }) }, /x.address: .* past the last/],
])('%j is refused at the key at fault', (options, words) => {
  expect(faults(sourceSchema, options)).toEqual([expect.stringMatching(words)]);
});

test('sources may share the embedded broker, but not a port, nor disagree about the broker', () => {
  const sources = z.record(z.string(), sourceSchema).superRefine(checkSharing);
  expect(faults(sources, { a: { mqtt: 'embedded', listen: 1 }, b: { mqtt: 'embedded' } })).toBeUndefined();
  expect(faults(sources, { a: { mqtt: 'embedded', listen: 1 }, b: { mqtt: 'embedded', listen: 2 } })).toEqual(
    [expect.stringMatching(/^b.listen: there is one embedded broker/)],
  );
  expect(faults(sources, { a: { serial: '/dev/x' }, b: { serial: '/dev/x' } })).toEqual([
    'b.serial: the source "a" reads this port already',
  ]);
});

test('an edit to how messages are read leaves the transport the same', () => {
  expect(sameTransport({ serial: '/dev/x', format: 'auto' }, { serial: '/dev/x', format: 'csv' })).toBe(true);
  expect(sameTransport({ serial: '/dev/x' }, { serial: '/dev/x', baud: 9600 })).toBe(false);
});
