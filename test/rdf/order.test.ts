import { expect, test } from 'vitest';
import { xsd } from '../../src/rdf/namespaces.js';
import { blank, FALSE, iri, languageLiteral, literal, TRUE } from '../../src/rdf/term.js';
import { dateTimeLiteral, jsonValue, valueLiteral } from '../../src/rdf/xsd/literals.js';
import { compareByValue, compareTerms } from '../../src/rdf/xsd/order.js';

const typed = (type, ...texts) => texts.map((text) => literal(text, xsd[type]));

test('term order is total, and by value within a kind', () => {
  const ordered = [
    undefined,
    blank('z'),
    iri('urn:a'),
    ...typed('double', 'NaN', '-INF'),
    ...typed('integer', '-2', '01', '1'),
    ...typed('decimal', '1.0'),
    ...typed('double', '1e0'),
    ...typed('decimal', '1.00000000000000000001'),
    ...typed('integer', '10', '9'.repeat(400)),
    ...typed('double', 'INF'),
    FALSE,
    TRUE,
    ...typed('dateTime', '2026-01-01T03:00:00+05:00', '2026-01-01T00:00:00Z', '2026-01-01T00:00:00.0001Z'),
    ...typed('duration', 'PT90S', 'PT2M', 'P1M'),
    literal('B'),
    literal('a'),
    languageLiteral('a', 'en'),
    literal('\uFFFD'),
    literal('😀'),
    ...typed('integer', 'ill-formed'),
  ];
  const signs = (compare) => ordered.map((a, i) => ordered.map((b, j) => Math.sign(compare(a, b, i, j)) + 0));
  expect(signs(compareTerms)).toEqual(signs((a, b, i, j) => i - j));
});

test('equal values tie for ORDER BY, so that the next key decides', () => {
  expect(compareByValue(literal('1', xsd.integer), literal('1.0e0', xsd.double))).toBe(0);
});

test("a reading's value comes back from its literal, also once that has been stored", () => {
  for (const value of [4.2, -17, 1e21, 5e-324, true, 'single', '']) {
    const { value: text, datatype } = valueLiteral(value);
    expect([text, jsonValue(literal(text, datatype))]).toEqual([String(value), value]);
  }
});

test('what JSON cannot hold is given as text', () => {
  const terms = [...typed('double', 'INF', 'NaN'), ...typed('integer', 'x'), blank('b'), iri('urn:a')];
  expect(terms.map(jsonValue)).toEqual(['INF', 'NaN', 'x', '_:b', 'urn:a']);
});

test('times are written in UTC with milliseconds', () => {
  for (const time of [0, -1, 1773144000000, 1773144000007, 1773144001000]) {
    expect(dateTimeLiteral(time).value).toBe(new Date(time).toISOString());
  }
});
