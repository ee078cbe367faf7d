import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PacketLimiter } from '../../src/transport/packet-limiter.js';

const LIMIT = 100;
const CUT = LIMIT + 128 * 1024;

function packet(type, length) {
  const header = [type];
  let left = length;
  do header.push((left % 128) + (left >= 128 ? 128 : 0));
  while ((left = Math.floor(left / 128)) > 0);
  return Buffer.concat([Buffer.from(header), Buffer.alloc(length, 'body\xff', 'latin1')]);
}

const through = (chunks) => buffer(Readable.from(chunks).pipe(new PacketLimiter(() => LIMIT)));

test('however packets are split, each passes whole unless it is a PUBLISH that must be cut short', async () => {
  const length = fc.constantFrom(0, 1, 127, 128, 16_384, CUT, CUT + 1, 300_000);
  const splits = fc.array(fc.constantFrom(1, 2, 3, 130, 65_536, CUT + 3), { maxLength: 30 });
  const property = fc.asyncProperty(fc.array(length, { maxLength: 5 }), splits, async (lengths, sizes) => {
    const bytes = Buffer.concat(lengths.map((length) => packet(0x32, length)));
    let at = 0;
    const chunks = [...sizes, Infinity].map((size) => bytes.subarray(at, (at += size)));
    const expected = Buffer.concat(lengths.map((length) => packet(0x32, Math.min(length, CUT))));
    expect((await through(chunks)).equals(expected)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('another huge packet, or a malformed length, ends the stream', async () => {
  await expect(through([packet(0x10, CUT + 1)])).rejects.toThrow('too large');
  await expect(through([Buffer.from('30ffffffffff', 'hex')])).rejects.toThrow('malformed');
});
