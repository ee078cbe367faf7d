import { expect, test } from 'vitest';
import { compileComputation } from '../../src/alerts/compute.js';
import { MINUTE, Rig } from './rig.js';

test('open and yes are true, closed and no are false, and other text is unknown', () => {
  const rig = new Rig({ ajar: { when: 'door' }, shut: { when: 'not door' } });
  ['Open', 'CLOSED', 'jammed', 'YES', 'no'].forEach((door, minute) => rig.at(minute).read('a', { door }));
  const events = rig.events();
  expect(events.filter((event) => event.includes('ajar'))).toEqual([
    '0 ajar raised a',
    '1 ajar cleared a',
    '3 ajar raised a',
    '4 ajar cleared a',
  ]);
  expect(events).toContain('1 shut raised a');
});

test('a default stands in for a tag that is lacking, and for a value that has expired', () => {
  const when = 't > default(limit, 8) and not default(defrost, "OFF")';
  const rig = new Rig({ warm: { when } }, { a: { limit: 12 }, b: {} });
  rig
    .read('b', { defrost: true }, 5 * MINUTE)
    .read('a', { t: 10 })
    .read('b', { t: 10 });
  expect(rig.at(9).events()).toEqual(['5 warm raised b']);
});

test('a computed property needs only the inputs that have no default', () => {
  const computed = compileComputation('t + default(bias, 1)');
  const results = [
    [4, undefined],
    [4, 2],
    [undefined, 2],
  ].map((values) => computed.evaluate(values, 0));
  expect(results).toEqual([5, 6, undefined]);
});
