import { expect, it } from 'vitest';
import { pack, unpack } from '../../src/store/packing.js';

const VALUE = ['Tür', '\ud800', { at: 1.5 }];
const padded = (bytes) => Buffer.concat([bytes], 200);

it.each([
  ['deflated', 0],
  ['plain', 200],
])('a %s row comes back through padding, and no flipped bit changes it unnoticed', (form, room) => {
  const bytes = pack(VALUE, 'quick', room);
  expect(bytes[0] === 0).toBe(form === 'plain');
  expect(unpack(padded(bytes))).toEqual(VALUE);
  for (let bit = 0; bit < bytes.length * 8; bit++) {
    const damaged = padded(bytes);
    damaged[bit >> 3] ^= 1 << (bit & 7);
    let outcome;
    try {
      outcome = unpack(damaged);
    } catch (error) {
      outcome = error.message;
    }
    expect([VALUE, 'a row fails its checksum']).toContainEqual(outcome);
  }
});

it('takes a row of zeros for damage', () => {
  expect(() => unpack(Buffer.alloc(200))).toThrow('a row fails its checksum');
});
