import { expect, test } from 'vitest';
import { intakeOf, NOON } from '../support/intake.js';

const polled = (source = {}) => intakeOf({ source: { file: 'log', ...source }, timezone: 'UTC' });

test.each([
  ['t,h\n4,80\n9,81\n9,82\n', ['t=9', 'h=82']],
  ['t\n4\n9\n', ['t=9']],
  ['node,t\na,4\nb,5\na,6\n', ['b.t=5', 'a.t=6']],
])('each poll of the log %j gives the last row of each series', async (file, readings) => {
  const source = await polled();
  expect([source.send(file), source.send(file, { now: NOON + 10_000 })]).toEqual([readings, readings]);
  expect(source.failed).toEqual([]);
  expect(source.reasons()).toEqual({ 'rows with no time': 2 });
});

test('rows with times are each read once, whichever end the newest is at', async () => {
  const source = await polled();
  const [a, b, c, d] = [1, 2, 3, 4].map((t) => `2026-03-10 11:0${t},${t}\n`);
  expect(source.send(`time,t\n${a}${b}`)).toEqual(['t=1 @11:01:00', 't=2 @11:02:00']);
  expect(source.send(`time,t\n${a}${b}`)).toEqual([]);
  expect(source.send(`time,t\n${d}${c}${b}${a}`)).toEqual(['t=3 @11:03:00', 't=4 @11:04:00']);
});

test('a property that is no longer in the answer fails, unless it is sporadic', async () => {
  const source = await polled({ properties: { rain: { sporadic: true }, f: { compute: 't * 2' } } });
  source.send('{"t":4.5,"rain":1}');
  source.send('{"t":4.5}');
  expect(source.failed).toEqual([]);
  expect(source.send('{"error":"rate limit"}')).toEqual(['error="rate limit"']);
  expect(source.failed).toEqual(['t', 'f']);
});
