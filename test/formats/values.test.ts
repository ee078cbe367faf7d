import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readTableCell } from '../../src/formats/table/numbers.js';
import { unitCode } from '../../src/formats/units.js';
import { intakeOf } from '../support/intake.js';

const FORM = { mediaType: 'application/x-www-form-urlencoded' };
const site = { topics: ['site/{property}'] };

describe('a value is read alike in JSON, on a topic, in a form and in a row', () => {
  test.each([
    ['21.5 °C', '21.5 Cel'],
    ['742mv', '742'],
    ['13 stone', '13'],
    ['84 lbs', '84 [lb_av]'],
    ['450 uS', '450 uS'],
    ['450 us', '450 us'],
    ['3kN', '3 kN'],
    ['-70 dBm', '-70 dB{mW}'],
    ['9,4', '9.4'],
    ['−9,4 °C', '-9.4 Cel'],
    ['1.013,2 hPa', '1013.2 hPa'],
    ['007', '7'],
    ['3e2', '300'],
    ...['12E456', '4410E203', '89440000123456789017', '12AB', '40512C', '0xFF', '255,128,100', '1.2.3']
      .concat('192.168.100.200', '2nd', '5 PM', '1.2k', '10²', 'info', '2026-03-10')
      .map((text) => [text, JSON.stringify(text)]),
    ['1,234', undefined],
    ['nan °C', undefined],
  ])('%j', async (text, value) => {
    const readings = value === undefined ? [] : [`x=${value}`];
    expect((await intakeOf()).send({ x: text })).toEqual(readings);
    expect((await intakeOf({ source: site })).send(text, { topic: 'site/x' })).toEqual(readings);
    expect((await intakeOf()).send(`x=${encodeURIComponent(text)}`, FORM)).toEqual(readings);
    const csv = await intakeOf({ source: { format: 'csv', columns: ['x', '_'] } });
    expect(csv.send(`"${text}",1`)).toEqual(readings);
  });
});

test('a number that could be read in two ways is a failed reading, which says so', async () => {
  const source = await intakeOf();
  source.send({ power: '1,234 W' });
  expect(source.reasons()['ambiguous number']).toBe(1);
});

test('a long id keeps its digits, though JSON has it as a number', async () => {
  expect((await intakeOf()).send('{"iccid":89440000123456789017,"x":0.12345678901234567}')).toEqual([
    'iccid="89440000123456789017"',
    'x=0.12345678901234566',
  ]);
});

test('case tells short units apart, and not words', () => {
  expect(['US', 'KN', 'Ms', 'UV', 'mw'].map(unitCode)).toEqual(Array(5).fill(undefined));
  expect(['LUX', 'hpa', 'KG', '°c'].map(unitCode)).toEqual(['lx', 'hPa', 'kg', 'Cel']);
});

test('`type: text` keeps a value as it is written', async () => {
  const properties = { card: { type: 'text' } };
  const reader = await intakeOf({ source: { properties } });
  expect(
    reader.serial('Card: 0042\ncard:12E3 n:1\ncard: 04 12 33 10\nCard: 0x1F\n{"card":7}\ncard:\n'),
  ).toEqual([...['card="0042"', 'card="12E3"', 'n=1', 'card="04 12 33 10"', 'card="0x1F"', 'card="7"']]);
  const bare = await intakeOf({ source: { properties, columns: ['card'] } });
  expect(bare.serial('A1C40E\n0042\nON\n')).toEqual(['card="A1C40E"', 'card="0042"', 'card="ON"']);
});

describe('a form', () => {
  test.each([
    ['PASSKEY=ab12&t=-1.5&apiKey=x&api_key=y&pwd=z&bypass=1', ['t=-1.5', 'bypass=1']],
    ['room=Cold+room&t=1e+3', ['room="Cold room"', 't=1000']],
    ['t=1&t=2', ['t=1', 't_2=2']],
    ['{"t":1,"url":"a=1&b=2"}', ['t=1', 'url="a=1&b=2"']],
    ['temperature:4.2', ['temperature=4.2']],
    ['a=1,b=2', ['a=1', 'b=2']],
    ['a=1 b=2', ['a=1', 'b=2']],
  ])('%j gives its fields', async (body, readings) => {
    expect((await intakeOf()).send(body, FORM)).toEqual(readings);
  });

  test('shows no password in the log when it is rejected', async () => {
    const source = await intakeOf({ source: { format: 'json' } });
    source.send('key=hunter2&t=1', FORM);
    expect(source.logged).toHaveLength(1);
    expect(JSON.stringify([source.logged, source.rejections])).not.toContain('hunter2');
  });
});

describe('a reading in any style comes back as itself or not at all', () => {
  const grouped = (digits, mark) => digits.replace(/\B(?=(?:\d{3})+$)/g, mark);
  const number = fc.record({
    negative: fc.boolean(),
    whole: fc.oneof(fc.nat(99), fc.nat(9999), fc.nat(99_999_999)),
    fraction: fc.stringMatching(/^\d{0,4}$/),
  });
  const spelt = ({ negative, whole, fraction }, { minus = '-', point = '.', group = '', width = 0 } = {}) =>
    (negative ? minus : '') +
    grouped(String(whole).padStart(width, '0'), group) +
    (fraction && point + fraction);
  const NOTATIONS = [{}, { minus: '−' }, { width: 3 }, { point: ',' }, { group: ',' }];
  const UNITS = ['', '°C', ' °C', ' C', '%', ' hPa', ' lbs', 'mv', ' stone', ' µg/m³', ' deg C', ' uS/cm'];
  const STYLES = {
    plotter: (text) => ({ line: `Level:${text},Other:1` }),
    prose: (text) => ({ line: `Other: 1  Level = ${text}` }),
    'before a label': (text) => ({ line: `Level: ${text} Other: 1` }),
    semicolons: (text) => ({ line: `Level=${text};Other=1` }),
    brackets: (text) => ({ line: `Level: [ ${text}] Other: [1]` }),
    'no colon': (text) => ({ line: `Level ${text}\tOther 1 V` }),
    tab: (text) => ({ line: `Level\t${text}` }),
    row: (text) => ({ line: `Level,Other\n${text},1` }),
    'quoted row': (text) => ({ line: `Level,Other\n"${text}",1` }),
    'one column': (text) => ({ line: text, source: { columns: ['level'] } }),
    json: (text) => ({ payload: { level: text } }),
    list: (text) => ({ payload: [{ name: 'level', value: text }] }),
    topic: (text) => ({ payload: text, topic: 'site/level', source: site }),
    form: (text) => ({ payload: `level=${encodeURIComponent(text)}&other=1` }),
  };

  test.each(Object.keys(STYLES))('%s', async (style) => {
    const source = await intakeOf({ source: STYLES[style]('').source });
    fc.assert(
      fc.property(
        number,
        fc.constantFrom(...NOTATIONS),
        fc.constantFrom(...UNITS),
        (parts, notation, unit) => {
          const { line, payload, topic } = STYLES[style](spelt(parts, notation) + unit);
          if (line) source.serial(`${line}\r\n`);
          else source.send(payload, { topic });
          const readings = source.events.splice(0).flatMap((event) => event.readings);
          const level = readings.find(({ property }) => property === 'level');
          // A plain number is never refused, unless it stands alone and could be a banner such as `3 sensors`.
          if (notation === NOTATIONS[0] && !(style === 'one column' && unit === ' stone'))
            expect(level).toBeDefined();
          if (level) expect(level.value).toBe(Number(spelt(parts)));
          expect(readings.filter(({ property }) => !['level', 'other'].includes(property))).toEqual([]);
        },
      ),
      { seed: 1, numRuns: 500 },
    );
  });

  test('table', () => {
    const notations = [
      ...['', ',', ' ', "'"].map((group) => ['point', { group }]),
      ...['', '.', '\u202f'].map((group) => ['comma', { group, point: ',' }]),
    ];
    fc.assert(
      fc.property(
        number,
        fc.constantFrom(...notations),
        fc.constantFrom(...UNITS),
        (parts, [mark, notation], unit) => {
          expect(readTableCell(spelt(parts, notation) + unit, mark).value).toBe(Number(spelt(parts)));
        },
      ),
      { seed: 1, numRuns: 1000 },
    );
  });
});
