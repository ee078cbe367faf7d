import { expect, test } from 'vitest';
import { Rig } from './rig.js';

const cool = { when: 't > 8', min_on: '5m', min_off: '15m' };

test('an edited least time counts from the last switch, and leaves nothing behind', () => {
  const rig = new Rig({ cool }, { a: {} });
  const idle = rig.kept();
  rig.read('a', { t: 9 }).at(1).read('a', { t: 4 });
  rig.reload({ cool: { ...cool, min_on: '3m' } }, { a: {} });
  rig.at(4).read('a', { t: 9 }).at(10);
  rig.reload({ cool: { ...cool, min_off: '2m' } }, { a: {} });
  rig.at(11).read('a', { t: 4 }).at(60);
  expect(rig.events()).toEqual([
    '0 cool raised a',
    '3 cool cleared a',
    '10 cool raised a',
    '15 cool cleared a',
  ]);
  expect(rig.kept()).toBe(idle);
});

test('explain says how long a least time still holds the alert', () => {
  const rig = new Rig({ cool }).read('a', { t: 9 }).at(1).read('a', { t: 4 });
  expect(rig.explain('cool')).toEqual([
    'a: open, began 1 min ago; stays open for 4 min more, by min_on (t = 4)',
  ]);
  rig.at(6).read('a', { t: 9 });
  expect(rig.explain('cool')).toEqual(['a: true, but stays cleared for 14 min more, by min_off (t = 9)']);
});
