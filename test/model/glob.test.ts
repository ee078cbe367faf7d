import fc from 'fast-check';
import { expect, it } from 'vitest';
import { globMatcher } from '../../src/model/glob.js';

it('a glob matches what the regular expression of the same meaning does', () => {
  const text = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  const property = fc.property(text('a.😀*?'), text('a.😀*'), (pattern, name) => {
    const source = pattern.replaceAll('.', '\\.').replaceAll('?', '.').replaceAll('*', '.*');
    expect(globMatcher([pattern])(name)).toBe(new RegExp(`^${source}$`, 'u').test(name));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
