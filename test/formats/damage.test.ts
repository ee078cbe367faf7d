import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FORMAT_NAMES, formats } from '../../src/formats/formats.js';
import { intakeOf, NOON, sentence } from '../support/intake.js';

const cases = new URL('../cases/devices/', import.meta.url);
const recorded = readdirSync(cases)
  .filter((name) => readdirSync(new URL(name, cases)).includes('input.ndjson'))
  .flatMap((name) =>
    readFileSync(new URL(`${name}/input.ndjson`, cases), 'utf8')
      .trim()
      .split('\n')
      .map((line) => ({ name, ...JSON.parse(line) })),
  );
const examples = [
  ...recorded.filter(({ payload }) => payload),
  { name: 'auto', payload: sentence('TSL235R,id=3fa2,seq=41,hz=12000.00,gate=1000,sensor=ok,out=0') },
  { name: 'trig', payload: '@prefix : <http://example.org/> . :g { :a :b (1 "x"@en), [ :c """d""" ] }' },
  {
    name: 'json-ld',
    payload: '{"@context":{"@vocab":"http://example.org/"},"@id":"_:a","b":[{"@value":1}]}',
  },
];

/** A real message cut short, spliced with another or damaged; random bytes; or JSON with a wrong value in it. */
function damaged(format) {
  const own = examples.filter(({ name }) => name === format);
  const example = fc.oneof(
    fc.constantFrom(...examples),
    fc.constantFrom(...(own.length > 0 ? own : examples)),
  );
  const spliced = fc
    .tuple(example, fc.nat(), fc.uint8Array({ maxLength: 3 }), fc.option(example, { freq: 3 }), fc.nat())
    .map(([head, cut, noise, tail, resume]) => {
      const [first, second] = [Buffer.from(head.payload), Buffer.from(tail?.payload ?? '')];
      return {
        topic: head.topic,
        payload: Buffer.concat([
          first.subarray(0, cut % (first.length + 1)),
          noise,
          second.subarray(resume % (second.length + 1)),
        ]),
      };
    });
  const mistyped = fc
    .tuple(example, fc.nat(12), fc.jsonValue({ maxDepth: 2 }))
    .map(([{ topic, payload }, place, value]) => {
      let count = 0;
      const swap = (found) => (count++ === place ? `:${JSON.stringify(value)},"_":${found.slice(1)}` : found);
      return { topic, payload: Buffer.from(payload.replace(/(?<="):[[{"\d]/g, swap)) };
    });
  return fc.oneof(
    spliced,
    mistyped,
    fc.record({ topic: fc.string(), payload: fc.uint8Array().map((bytes) => Buffer.from(bytes)) }),
  );
}

test.each(FORMAT_NAMES)('%s turns any bytes into sound readings or a counted refusal', async (format) => {
  const source = await intakeOf({ source: { format } });
  let messages = 0;
  fc.assert(
    fc.property(damaged(format), ({ topic, payload }) => {
      source.send(payload, { topic });
      source.serial(Buffer.concat([payload, Buffer.from('\n')]));
      messages += 1 + `${payload.toString('latin1')}\n`.match(/\r\n?|\n/g).length;
      // This is the reason under which an exception out of a format is counted.
      expect(source.reasons().unreadable).toBeUndefined();
      for (const { device, property, value, time } of source.events
        .splice(0)
        .flatMap(({ readings }) => readings ?? [])) {
        expect(device && property).toBeTruthy();
        expect(typeof value !== 'number' || Number.isFinite(value)).toBe(true);
        expect(Number.isInteger(time) && time <= NOON + 300_000).toBe(true);
      }
    }),
    { seed: 1, numRuns: format === 'json-ld' ? 100 : 400 },
  );
  // A format of blocks makes one message of many lines.
  if (!(await formats[format].load()).format.blockEnd) expect(source.counts().received).toBe(messages);
});

const UNITS = [
  ...'1a \t:=,"\\([]}.-_?é',
  'a:',
  'a:b ',
  'a: ',
  '1 ',
  '1,',
  ':1',
  'a 1',
  '} ',
  '\\"',
  '1:""',
  'a\n',
];

// There is no clock here: at this length a quadratic step takes minutes, and the test times out as for a hang.
test.each([
  ['auto', ['', 'a:', 'a:1', 'a:1 2 b:', '[']],
  ['csv', ['1,"']],
  ['json', ['{"time":"']],
  ['influx', ['m a=']],
])('%s gets through long runs of any one thing', async (format, prefixes) => {
  const source = await intakeOf({ source: { format } });
  const runs = prefixes.flatMap((prefix) =>
    UNITS.map((unit) => `${prefix}${unit.repeat(500_000 / unit.length)}!`),
  );
  for (const run of runs) source.send(run);
  expect(source.counts().received).toBe(runs.length);
  expect(source.reasons().unreadable).toBeUndefined();
});

test('a long run of digits after a comma is got through', async () => {
  expect((await intakeOf()).send(`5 a:1,${'1'.repeat(500_000)}:2`)).toEqual(['a=1']);
});
