import Big from 'big.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { xsd } from '../../../src/rdf/namespaces.js';
import { blank, literal } from '../../../src/rdf/term.js';
import {
  dateTimeLiteral,
  doubleLiteral,
  durationLiteral,
  integerLiteral,
} from '../../../src/rdf/xsd/literals.js';
import { accumulatorFor } from '../../../src/sparql/aggregate/accumulator.js';
import { CountedTree } from '../../../src/sparql/aggregate/counted-tree.js';
import { DoubleSum } from '../../../src/sparql/aggregate/double-sum.js';

const NAMES = ['count', 'sum', 'avg', 'min', 'max', 'sample', 'group_concat', 'first', 'last', 'integral'];
const make = (name, distinct = false) => accumulatorFor({ variable: '#a', name, distinct, args: [] })();
const shown = (term) => term && `${term.datatype.replace(/.*#/, '')} ${term.value}`;

function over(name, values, distinct) {
  const accumulator = make(name, distinct);
  values.forEach((value, index) => accumulator.add(value, dateTimeLiteral(index * 1000), 1));
  return shown(accumulator.result());
}

describe('an aggregate', () => {
  const value = fc.oneof(
    { weight: 6, arbitrary: fc.double().map(doubleLiteral) },
    { weight: 6, arbitrary: fc.integer({ min: -3, max: 3 }).map(integerLiteral) },
    fc.constantFrom(literal('0.1', xsd.decimal), literal('1.0', xsd.decimal), literal('0.1', xsd.float)),
    fc.constantFrom(literal('9'.repeat(30), xsd.integer), literal('a'), blank('b'), undefined),
  );
  const rows = fc.array(fc.tuple(value, fc.nat(5).map(dateTimeLiteral), fc.integer({ min: 1, max: 3 })), {
    maxLength: 8,
  });

  test.each(NAMES)(
    '%s depends on what is in its group, not on what has passed through or in which order',
    (name) => {
      fc.assert(
        fc.property(rows, rows, fc.boolean(), (staying, passing, distinct) => {
          const [direct, winding] = [make(name, distinct), make(name, distinct)];
          for (const row of staying) direct.add(...row);
          for (const row of [...passing, ...staying.toReversed()]) winding.add(...row);
          winding.result();
          for (const [term, time, weight] of passing) winding.add(term, time, -weight);
          expect(shown(winding.result())).toBe(shown(direct.result()));
        }),
        { seed: 1, numRuns: 300 },
      );
    },
  );

  test('of nothing is 0, empty or unbound', () => {
    expect(NAMES.map((name) => over(name, []))).toEqual([
      ...['integer 0', 'integer 0', 'integer 0', undefined, undefined, undefined],
      ...['string ', undefined, undefined, undefined],
    ]);
  });

  test('of 3, 1, 3 and 2, a second apart', () => {
    const values = [3, 1, 3, 2].map(integerLiteral);
    expect(NAMES.map((name) => over(name, values))).toEqual([
      ...['integer 4', 'integer 9', 'decimal 2.25', 'integer 1', 'integer 3', 'integer 1'],
      ...['string 1 2 3 3', 'integer 3', 'integer 2', 'double 6.5'],
    ]);
    expect(['count', 'sum', 'group_concat'].map((name) => over(name, values, true))).toEqual([
      'integer 3',
      'integer 6',
      'string 1 2 3',
    ]);
  });

  test('with an error among its values is unbound, unless it counts or picks one', () => {
    const bound = NAMES.filter((name) => over(name, [integerLiteral(1), undefined]));
    expect(bound).toEqual(['count', 'sample', 'first', 'last', 'integral']);
  });

  test('has the widest type of its values', () => {
    expect(over('sum', [integerLiteral(1), literal('2.2', xsd.decimal)])).toBe('decimal 3.2');
    expect(over('sum', [integerLiteral(1), literal('0.5', xsd.float)])).toBe('float 1.5');
    expect(over('avg', [doubleLiteral(1), literal('0.5', xsd.float)])).toBe('double 0.75');
    expect(over('avg', [durationLiteral(1000), durationLiteral(2000)])).toBe('dayTimeDuration PT1.5S');
  });

  test('the mean of equal readings is that reading, so that it passes no threshold', () => {
    fc.assert(
      fc.property(fc.integer({ min: -9999, max: 9999 }), fc.integer({ min: 1, max: 50 }), (tenths, count) => {
        expect(over('avg', Array(count).fill(doubleLiteral(tenths / 10)))).toBe(`double ${tenths / 10}`);
      }),
      { seed: 2 },
    );
  });
});

test('a sum of doubles is the double nearest to the true sum', () => {
  const entry = fc.tuple(
    fc.maxSafeInteger(),
    fc.integer({ min: 0, max: 120 }),
    fc.integer({ min: -(2 ** 30), max: 2 ** 30 }),
  );
  fc.assert(
    fc.property(fc.array(entry), (entries) => {
      const sum = new DoubleSum();
      let exact = new Big(0);
      for (const [digits, power, weight] of entries) {
        sum.add(digits * 2 ** power, weight);
        exact = exact.plus(String(BigInt(digits) * 2n ** BigInt(power) * BigInt(weight)));
      }
      expect(sum.result()).toBe(Number(exact.toFixed()));
    }),
    { seed: 3, numRuns: 300 },
  );
});

test('a counted tree agrees with a sorted array after every change', () => {
  const change = fc.tuple(fc.nat(30), fc.integer({ min: -3, max: 3 }), fc.nat(20), fc.nat(10));
  fc.assert(
    fc.property(fc.array(change, { minLength: 40, maxLength: 120 }), (changes) => {
      const tree = new CountedTree((a, b) => a - b);
      let model = [];
      for (const [item, wanted, offset, limit] of changes) {
        const had = model.filter((other) => other === item).length;
        const count = Math.max(0, had + wanted);
        model = [...model.filter((other) => other !== item), ...Array(count).fill(item)].sort(
          (a, b) => a - b,
        );
        expect([
          tree.add(item, count - had),
          [tree.size, tree.first, tree.last, tree.neighbour(item, -1), tree.neighbour(item, 1)],
          [...tree.slice(offset, limit)].flatMap(([each, copies]) => Array(copies).fill(each)),
        ]).toEqual([
          count,
          [
            model.length,
            model[0],
            model.at(-1),
            model.findLast((x) => x < item),
            model.find((x) => x > item),
          ],
          model.slice(offset, offset + limit),
        ]);
      }
    }),
    { seed: 4, numRuns: 50 },
  );
});

test('a counted tree stays shallow when items come and go in order', () => {
  let comparisons = 0;
  const tree = new CountedTree((a, b) => (comparisons++, a - b));
  for (let item = 0; item < 8192; item++) {
    tree.add(item, 1);
    if (item >= 4096) tree.add(item - 4096, -1);
  }
  expect(comparisons / (8192 + 4096)).toBeLessThan(18);
});
