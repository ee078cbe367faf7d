import { expect, test } from 'vitest';
import { compare } from '../../src/replay/expectation.js';

const passes = (expected, events) => Object.values(compare(expected, events)).flat().length === 0;

test('a line lists only what matters; null is absent, and numbers match to nine digits', () => {
  const event = { kind: 'match', values: { a: 0.1 + 0.2, b: 'x' } };
  expect(passes([{ values: { a: 0.3, constructor: null }, device: null }], [event])).toBe(true);
  for (const line of [
    { values: { a: 0.300001 } },
    { values: { b: null } },
    { values: { a: '0.3' } },
    { kind: {} },
  ])
    expect(passes([line], [event]), JSON.stringify(line)).toBe(false);
});

test('a loose line gives up its event to a stricter one', () => {
  const events = [
    { rule: 'r', device: 'a' },
    { rule: 'r', device: 'b' },
  ];
  expect(passes([{ rule: 'r' }, { device: 'a' }], events)).toBe(true);
  expect(passes([{ device: 'a' }, { device: 'a' }], events)).toBe(false);
});

test('no event may be left over, but for a rejected message', () => {
  expect(compare([], [{ kind: 'match' }, { kind: 'rejected' }]).unexpected).toEqual([{ kind: 'match' }]);
});

test('a miss is shown beside the leftover event that is most like it', () => {
  const events = ['a', 'b'].map((device) => ({ rule: 'r', device, values: { t: 9 } }));
  expect(compare([{ rule: 'r', device: 'b', values: { t: 8 } }], events)).toMatchObject({
    missing: [{ actual: events[1], differences: [{ field: 'values.t', expected: 8, actual: 9 }] }],
    unexpected: [events[0]],
  });
});
