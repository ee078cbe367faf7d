import { expect, test } from 'vitest';
import { resolveIri } from '../../src/rdf/resolve-iri.js';

const BASES = ['http://a/b/c/d;p?q', 'http://a', 'http://a/b#', 'http://a/b?x=1/2', 'file:///etc/r.rq'];
const REFERENCES =
  'g ./g g/ /g //g/h g?y g#s ;x . .. ../g ../../../g /../g g/../h .well-known/x at?t=12:00 g#a:b';

test.each(BASES)('a relative IRI resolves against %s as a URL does', (base) => {
  for (const reference of REFERENCES.split(' '))
    expect(resolveIri(reference, base), reference).toBe(new URL(reference, base).href);
});

test.each([
  ['#x', 'http://a', 'http://a#x'],
  ['', 'http://a/b?q#f', 'http://a/b?q'],
  ['é', 'HTTP://A/b', 'HTTP://A/é'],
  ['http://a/b/../c', 'http://x/', 'http://a/b/../c'],
  ['g', undefined, undefined],
  ['a b', 'http://a/', undefined],
])('%j against %j gives %j', (reference, base, resolved) => {
  expect(resolveIri(reference, base)).toBe(resolved);
});
