import { expect, test } from 'vitest';
import { parseDuration, readableDuration } from '../../src/model/duration.js';

test.each([
  ['0s', '0 s'],
  ['250ms', '250 ms'],
  ['9s617ms', '10 s'],
  ['59s600ms', '1 min'],
  ['1m50s', '1 min 50 s'],
  ['59m59s700ms', '1 h'],
  ['1h30m20s', '1 h 30 min'],
  ['23h59m45s', '1 d'],
  ['2d3h40m', '2 d 4 h'],
  ['2w', '14 d'],
  ['1y1w1d', '373 d'],
])('%s reads %s', (written, read) => {
  expect(readableDuration(parseDuration(written))).toBe(read);
});
