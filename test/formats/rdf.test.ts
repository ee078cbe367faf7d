import { expect, test } from 'vitest';
import { intakeOf } from '../support/intake.js';

const EX = 'http://example.org/';
const shown = ({ events }) =>
  events.flatMap(({ quads }) =>
    quads.map((quad) =>
      quad
        .map((term) => (term.kind === 'blank' ? '_' : term.value.replace(EX, '')))
        .join(' ')
        .trim(),
    ),
  );

test.each([
  ['turtle', `@prefix : <${EX}> . :a :b 1, [ :c "é"@fr ] . # end`, ['a b 1', '_ c é', 'a b _']],
  ['turtle', `<${EX}a> <${EX}b> <> .`, ['a b urn:retegate:message/']],
  ['trig', `PREFIX : <${EX}> :g { :a :b :c } :d :e :f .`, ['a b c g', 'd e f']],
  ['trig', `<${EX}a> <${EX}b> "c" <${EX}g> .`, ['a b c g']],
  ['json-ld', { '@id': 'a', b: 4, '@context': { '@vocab': EX, '@base': EX } }, ['a b 4']],
  ['json-ld', { '@context': { '@vocab': EX }, '@id': `${EX}g`, '@graph': [{ b: 'c' }] }, ['_ b c g']],
])('%s reads %j as one event', async (format, payload, quads) => {
  const source = await intakeOf({ source: { format } });
  source.send(payload);
  expect(source.events).toHaveLength(1);
  expect(shown(source).sort()).toEqual(quads.sort());
});

test.each([
  ['turtle', `<${EX}a> <${EX}b> 1 . <${EX}a> <${EX}b>`, /not Turtle/],
  ['turtle', `\n\nex:a <${EX}b> 1 .`, /Undefined prefix/],
  ['turtle', `<${EX}g> { <${EX}a> <${EX}b> 1 }`, /not Turtle/],
  ['trig', `<${EX}a> <${EX}b> <<( <${EX}a> <${EX}b> 1 )>> .`, /quoted triple/],
  ['trig', `?a <${EX}b> 1 .`, /not TriG/],
  ['json-ld', '{"@id":', /not JSON-LD/],
  ['json-ld', { '@context': 'urn:example:context', name: 'x' }, /remote contexts are not fetched/],
])('%s rejects all of %j, and reads the next message', async (format, payload, reason) => {
  const source = await intakeOf({ source: { format } });
  source.send(payload);
  expect(source.rejections).toEqual([expect.stringMatching(reason)]);
  source.send(format === 'json-ld' ? { '@id': `${EX}a`, [`${EX}b`]: 1 } : `<${EX}a> <${EX}b> 1 .`);
  expect(shown(source)).toEqual(['a b 1']);
});

test('a Ztreamy source reads each event in the syntax that it names', async () => {
  const source = await intakeOf({ source: { ztreamy: 'a stream' } });
  source.send(`<${EX}a> <${EX}b> 1 .`, { mediaType: 'text/n3' });
  source.send({ '@id': `${EX}a`, [`${EX}b`]: 2 }, { mediaType: 'application/ld+json' });
  expect(shown(source)).toEqual(['a b 1', 'a b 2']);
  expect(source.send({ t: 4 }, { mediaType: 'application/json' })).toEqual(['t=4']);
});

test('JSON-LD that takes too long is refused by its limit, and costs nothing else', async () => {
  const slow = await intakeOf({ source: { format: 'json-ld' }, limits: { json_ld: 1 } });
  slow.send({ [`${EX}b`]: Array.from({ length: 15_000 }, (_, index) => ({ [`${EX}c`]: index })) });
  expect(slow.rejections).toEqual([expect.stringContaining('limits.json_ld')]);
  const source = await intakeOf({ source: { format: 'json-ld' } });
  source.send({ '@id': `${EX}a`, [`${EX}b`]: 1 });
  expect(shown(source)).toEqual(['a b 1']);
});
