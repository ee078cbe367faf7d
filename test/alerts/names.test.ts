import { expect, test } from 'vitest';
import { Rig } from './rig.js';

test.each(['key', 'value', 'any', 'began', 'since', 'open', 'now', 'name'])(
  'a property called %s is not taken for a variable of the rules',
  (property) => {
    const rig = new Rig({ high: { when: `${property} > 8` } });
    const kept = rig.read('a', { [property]: 1 }).kept();
    for (const value of [9, 10, 1]) rig.at(rig.minute + 1).read('a', { [property]: value });
    expect(rig.events()).toEqual(['1 high raised a', '3 high cleared a']);
    expect(rig.kept()).toBe(kept);
  },
);
