import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileComputation } from '../../src/alerts/compute.js';
import { Problem } from '../../src/model/problem.js';
import { compile, Rig } from './rig.js';

test.each([
  ['t = 8', 3, 'write == to compare'],
  ['t > 8 && h > 1', 7, 'write "and" in place of &&'],
  ['t > 8 °C', 7, 'write the number without its unit'],
  ['t > 8C', 5, '"8C" is not a number'],
  ['t ≥ 8', 3, 'write >= for "at least"'],
  ['t > −5', 5, 'write a plain - for minus'],
  ['t > 8,5', 6, 'write decimals with a point'],
  ['door is open', 6, 'write == to compare'],
  ['soil moisture < 3', 6, 'a name of several words has _'],
  ['time > 19:00', 10, 'a time of day goes in a period'],
  ['avg(t, 5min) > 1', 8, 'a duration is written like'],
  ['8', 1, 'a number alone is no condition'],
  ['t >', 4, 'expected a name, a number or text in quotes at the end'],
  ['t > 8 for 5m', 7, 'a hold goes under its own key'],
  ['2 < t < 8', 7, 'comparisons do not chain'],
  ['(t > 8', 7, 'a ")" is missing'],
  ['state == "on', 10, 'never closed'],
  ['"t > 8"', 1, 'text alone is no condition'],
  ['t + "a" > 1', 5, 'expected a number here'],
  ['sqr(t) > 1', 1, 'did you mean "sqrt"?'],
  ['pow(t) > 1', 1, 'pow takes 2 arguments, not 1'],
  ['max(t, h) > 1', 8, 'max takes a property and a span'],
  ['avg(t * 2, 5m) > 1', 5, 'avg takes a property and a span'],
  ['count(avg(t, 1m) > 1, 5m)', 7, 'cannot hold a span'],
  ['max(t, episode) > 1', 1, 'for messages only'],
  ['during("nights")', 8, '"nights" is not a period'],
  [`${'('.repeat(30)}t${')'.repeat(30)}`, 21, 'nested too deeply'],
])('the condition %s is refused at its column', (when, column, reason) => {
  expect(() => compile({ warm: { when } })).toThrow(`when:1:${column}: alert "warm": `);
  expect(() => compile({ warm: { when } })).toThrow(reason);
});

test.each([
  [{ for: '5m' }, /nothing would raise it/],
  [{ missing: '5m', when: 't' }, /^when:.*"when" cannot go with "missing"/],
  [{ at: '16:00', for: '5m' }, /^for:.*"for" cannot go with "at"/],
  [{ when: 't > 8', clear: 6 }, /^clear:.*as in temperature < 6/],
  [{ each: 't > 3' }, /^each:1:3:.*a condition goes under "when"/],
  [{ during: '08:00-12:00, 14:00-18:00' }, /^during:.*for several, give "during" a list/],
  [{ at: '4pm' }, /^at:.*"4pm" is not a time of day/],
  [{ during: '19-07' }, /^during:.*is not a period/],
  [{ when: 't', message: { cleared: 'at {t' } }, /^message\.cleared:1:6:.*a "}" is missing/],
  [{ when: 't', message: { match: 'x' } }, /^message\.match:.*gives no "match" events/],
  [{ each: 't', message: 'for {duration}' }, /^message:1:5:.*has no episode/],
])('%j is refused', (alert, message) => {
  expect(() => compile({ warm: alert })).toThrow(message);
});

test.each([
  [{ when: 't', devices: { kind: 'frige' } }, 'no device has kind: "frige"; did you mean "fridge"?'],
  [{ when: 't', devices: { knid: 'fridge' } }, 'no device has a tag "knid"; did you mean "kind"?'],
  [{ when: 'lamp.on', devices: 'c*' }, '"devices" has no effect'],
  [{ when: 'cold-room.t > 1' }, 'write `cold-room` in backticks'],
  [{ when: 't', devices: 'fridge' }, 'to go by the tag, write { kind: fridge }'],
  [{ when: 't', devices: 'coldroom' }, 'did you mean "cold-room"?'],
  [{ when: 't', devices: 'a, b' }, 'write several as a list'],
  [{ when: 'coldroom.t > 1' }, 'did you mean "cold-room"?'],
  [
    { when: 'kid == 1 or kinds == 1' },
    '"kinds" is no tag, so it is read as a property; did you mean "kind"?',
  ],
  [{ when: 'door == open' }, 'for the text, write "open"'],
  [{ when: 'soil-moisture < 3' }, 'write soil_moisture for one property'],
  [{ when: 'avg(kind, 5m) > 1' }, 'kind is a tag'],
  [{ each: 'cold-room.action' }, 'write each: action'],
  [{ when: 't', message: 'at {{ t }}' }, 'write {t} for the value'],
  [{ when: 't', message: 'at {time}' }, '{time} is read as a property'],
  [{ when: 't', message: { reminder: 'still' } }, 'as in remind: 1h'],
])('%j is warned of', (alert, warning) => {
  expect(compile({ warm: alert }, { 'cold-room': { kind: 'fridge' } }).warnings).toEqual([
    expect.stringContaining(warning),
  ]);
});

test.each([
  { when: 't', devices: ['fridge2', 'fridge*', 'room_b'] },
  { when: 'fridge2.t - outside > t-limit' },
  { when: 'light > limit and state == mode and lamp.on == lamp.open' },
  { when: 't', message: '{{"t": {t}}}' },
])('%j is not warned of', (alert) => {
  expect(compile({ warm: alert }, { fridge1: { limit: 8 }, room_a: {} }).warnings).toEqual([]);
});

test('any run of tokens is refused by the expression parser, or else is a rule that runs', () => {
  const pieces = [
    't',
    'a.b',
    '`x y`',
    'name',
    'new',
    '-',
    '-',
    '1e21',
    '.5',
    '"on"',
    '"x"',
    'true',
    '+',
    '/',
    '>',
    '==',
    '!=',
  ];
  const piece = fc.constantFrom(
    ...pieces,
    'and',
    'or',
    'not',
    '(',
    ')',
    'abs(t)',
    'max(a.t, 1m)',
    'during("Tue")',
  );
  let accepted = 0;
  for (const tokens of fc.sample(fc.array(piece, { minLength: 2, maxLength: 5 }), {
    seed: 1,
    numRuns: 400,
  })) {
    const when = tokens.join(' ');
    try {
      expect(new Rig({ any: { when } }).read('a', { t: 1 }).events().join(), when).not.toContain('fault');
      accepted++;
    } catch (error) {
      expect(error instanceof Problem && error.at.file, `${when}: ${error}`).toBe('when');
    }
  }
  expect(accepted).toBeGreaterThan(10);
});

test('names and texts stay text in the rules', () => {
  const odd = fc.string({
    unit: fc.constantFrom(...'"\'\\#@{<>;/ é😀.$?', '@name ', '\\u0022', 'u'),
    minLength: 1,
  });
  fc.assert(
    fc.property(odd, odd, odd, (name, device, text) => {
      const message = `${text.replaceAll('{', '{{')}\n{device}`;
      const rig = new Rig(
        { [`x${name}`]: { devices: { k: text }, when: `\`${device}\`.t > 1`, message } },
        { [device]: { k: text } },
      );
      expect(rig.read(device, { t: 2 }).engine.takeEvents()).toMatchObject([
        { rule: `x${name}`, device, message: `${text}\n${device}`, values: { [`\`${device}\`.t`]: 2 } },
      ]);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('a computed property is a finite number, a boolean or unknown', () => {
  const computed = (text, ...values) =>
    compileComputation(text, 'UTC').evaluate(values, Date.parse('2026-03-10T12:00Z'));
  expect(computed('round(T * 9 / 5 + 32, 1) + t * 0', 21.37)).toBe(70.5);
  expect(computed('t > 8 and during("Tue")', 9)).toBe(true);
  expect([
    computed('1 / t', 0),
    computed('t * t', 1e200),
    computed('t + 1', 'x'),
    computed('t or u', 1, undefined),
  ]).toEqual(Array(4).fill(undefined));
  expect(() => compileComputation('avg(t, 5m)')).toThrow('cannot use a span');
});
