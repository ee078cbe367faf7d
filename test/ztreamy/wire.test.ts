import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BadEvent, BrokenStream } from '../../src/ztreamy/event.js';
import { JsonLinesReader, writeJsonEvent } from '../../src/ztreamy/json.js';
import { NativeReader, writeNative } from '../../src/ztreamy/native.js';

const word = fc
  .string({ unit: 'grapheme', minLength: 1 })
  .filter((text) => text === text.trim() && !/[\r\n,]/.test(text));
const eventWith = (body) =>
  fc.record(
    {
      id: word,
      source: word,
      syntax: fc.constant('text/plain'),
      application: fc.option(word, { nil: undefined }),
      aggregators: fc.array(word, { maxLength: 3 }),
      type: fc.option(word, { nil: undefined }),
      timestamp: fc.option(word, { nil: undefined }),
      extra: fc.uniqueArray(fc.tuple(fc.constantFrom('X-A', 'event-id', '__proto__'), word), {
        selector: ([name]) => name,
      }),
      body: body.map((content) => Buffer.from(content)),
    },
    { noNullPrototype: true },
  );

function readInPieces(reader, bytes, sizes = [bytes.length]) {
  const events = [];
  for (let at = 0, turn = 0; at < bytes.length; turn++)
    events.push(...reader.read(bytes.subarray(at, (at += sizes[turn % sizes.length]))));
  return [...events, ...reader.end()];
}

const sizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 });
const unlimited = () => Infinity;

test.each([
  ['native', NativeReader, fc.uint8Array(), writeNative],
  [
    'JSON lines',
    JsonLinesReader,
    fc.string({ unit: 'binary' }),
    (event) => Buffer.from(`${writeJsonEvent(event)}\r\n`),
  ],
])('%s: what is written is read back, however it is cut into chunks', (_, Reader, body, write) => {
  const property = fc.property(fc.array(eventWith(body), { maxLength: 4 }), sizes, (events, sizes) => {
    expect(readInPieces(new Reader(unlimited), Buffer.concat(events.map(write)), sizes)).toEqual(events);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test('damaged bytes give events, bad events or a broken stream, and nothing else', () => {
  const sound = Buffer.from(
    'Event-Id: a\r\nSource-Id: s\r\nSyntax: a/b\r\nBody-Length: 2\r\n\r\nhi'.repeat(2),
  );
  const damage = fc.array(fc.tuple(fc.nat(sound.length - 1), fc.constantFrom(0, 10, 13, 45, 57, 58, 255)));
  const property = fc.property(damage, (changes) => {
    const bytes = Buffer.from(sound);
    for (const [at, byte] of changes) bytes[at] = byte;
    let read = [];
    try {
      read = readInPieces(new NativeReader(unlimited), bytes);
    } catch (error) {
      expect(error).toBeInstanceOf(BrokenStream);
    }
    for (const event of read.filter((one) => !(one instanceof BadEvent)))
      expect(readInPieces(new NativeReader(unlimited), writeNative(event))).toEqual([event]);
  });
  fc.assert(property, { seed: 2, numRuns: 400 });
});

test('an event that is too large is passed over, and endless headers break the stream', () => {
  const event = (id, body) =>
    `Event-Id: ${id}\nSource-Id:\nSyntax: a/b\nBody-Length: ${body.length}\n\n${body}`;
  const bytes = Buffer.from(event('big', 'x'.repeat(11)) + event('small', 'x'));
  expect(readInPieces(new NativeReader(() => 10), bytes, [7])).toMatchObject([
    { id: 'big', tooLarge: true },
    { id: 'small', body: Buffer.from('x') },
  ]);
  expect(() => [...new NativeReader(unlimited).read(Buffer.alloc(70_000, 'x'))]).toThrow(
    /headers are longer/,
  );
});
