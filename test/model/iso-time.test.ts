import fc from 'fast-check';
import { expect, it } from 'vitest';
import { isoTime } from '../../src/model/iso-time.js';

it('writes any time as Date does, whatever it wrote before', () => {
  const start = fc.integer({ min: -8e15, max: 8e15 }).chain((far) => fc.constantFrom(far, far % 2e12, 0));
  const steps = fc.array(fc.double({ min: -1e8, max: 1e8, noNaN: true }));
  const property = fc.property(start, steps, (from, offsets) => {
    for (const offset of [0, ...offsets])
      expect(isoTime(from + offset)).toBe(new Date(from + offset).toISOString());
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

it('refuses what is no time', () => {
  expect(() => isoTime(NaN)).toThrow(RangeError);
});
