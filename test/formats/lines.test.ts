import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineFramer } from '../../src/formats/lines.js';
import { intakeOf, NOON } from '../support/intake.js';

test('a line that comes in several reads is one reading, which arrives with its end', async () => {
  const board = await intakeOf();
  const chunks = ['te', 'mp:2', '1.5\r', '\n'];
  expect(chunks.map((chunk, index) => board.serial(chunk, NOON + index))).toEqual([
    [],
    [],
    ['temp=21.5'],
    [],
  ]);
  expect(board.events[0].time).toBe(NOON + 2);
  expect(board.counts().received).toBe(1);
});

test.each(['\r', '\n', '\r\n', '\n\r'])(
  'lines may end in %j, however they are cut into reads',
  async (end) => {
    const board = await intakeOf();
    const bytes = Buffer.from(`6.8${end}5.4${end}`);
    expect(board.serial(bytes)).toEqual(['value=6.8', 'value=5.4']);
    expect([...bytes].flatMap((byte) => board.serial([byte]))).toEqual(['value=6.8', 'value=5.4']);
    expect(board.send(`a:1${end}b:2`)).toEqual(['a=1', 'b=2']);
  },
);

test('a character may be split between reads', async () => {
  const board = await intakeOf();
  const bytes = Buffer.from('t:4°C\n');
  expect([...bytes].flatMap((byte) => board.serial([byte]))).toEqual(['t=4 Cel']);
});

test('the tail of a line that was under way when the port opened is no reading', async () => {
  const board = await intakeOf();
  board.intake.opened('in', NOON);
  expect(board.serial('2', NOON + 250)).toEqual([]);
  expect(board.serial('0\r\n5098\r\n', NOON + 900)).toEqual(['value=5098']);
});

test('a first line that begins after the port has settled is whole', async () => {
  const board = await intakeOf();
  board.intake.opened('in', NOON);
  expect(board.serial('20\r\n', NOON + 251)).toEqual(['value=20']);
});

test('a line left unfinished when the port closes is dropped and counted', async () => {
  const board = await intakeOf();
  board.serial('51');
  board.intake.closed('in', NOON);
  expect(board.serial('7\n')).toEqual(['value=7']);
  expect(board.counts()).toMatchObject({ received: 2, accepted: 1, dropped: 1 });
});

test.each([
  ['with newlines', 'f880fe0078e0809ef80a', 1],
  ['of NULs and control bytes', '00180600181e660a', 1],
  ['with no newline at all', 'f880fe0078e0809e', 40],
])('noise %s names the baud rate as its likely cause', async (_, hex, times) => {
  const board = await intakeOf();
  for (let count = 0; count < times; count++) board.serial(Buffer.from(hex, 'hex'));
  expect(board.rejections).toEqual([expect.stringContaining('wrong baud rate')]);
});

test('however bytes are cut into reads, each line comes out at once, or is refused once if too long', () => {
  const LIMIT = 20;
  const lines = fc.array(
    fc.string({ unit: fc.constantFrom('a', '1', ' ', 'é'), maxLength: 30, size: 'max' }),
    { maxLength: 60, size: 'max' },
  );
  fc.assert(
    fc.property(
      lines,
      fc.infiniteStream(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.constant(400))),
      fc.boolean(),
      (texts, sizes, bounded) => {
        const limit = bounded ? LIMIT : 10_000;
        const heard = [];
        const framer = new LineFramer({
          line: (bytes) => heard.push(bytes),
          abandoned: (why) => heard.push(why),
        });
        const whole = texts.map((text) => `${text}\n`);
        let bytes = Buffer.from(whole.join(''), 'latin1');
        for (let size; bytes.length > 0; bytes = bytes.subarray(size))
          framer.write(bytes.subarray(0, (size = sizes.next().value)), 0, limit);
        expect(heard).toEqual(whole.map((line) => (line.length > limit ? 'long' : line)));
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});
