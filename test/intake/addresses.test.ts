import { expect, test } from 'vitest';
import { intakeOf, planOf } from '../support/intake.js';

test('a topic that has been heard is read by the new patterns after a reload', async () => {
  const { intake, send } = await intakeOf({ source: { topics: ['{device}/{property}'] } });
  expect(send('1', { topic: 'a/b' })).toEqual(['a.b=1']);
  intake.reconfigure(await planOf({ source: { topics: ['{property}/{device}'] } }));
  expect(send('2', { topic: 'a/b' })).toEqual(['b.a=2']);
});

test('a device that one message names is not taken for that of its topic', async () => {
  const { send } = await intakeOf({ source: { topics: ['{device}/{property}'] } });
  expect(send('1', { topic: 'a/b', device: 'other' })).toEqual(['other.b=1']);
  expect(send('2', { topic: 'a/b' })).toEqual(['a.b=2']);
  expect(send('3', { topic: 'a/b', device: 'other' })).toEqual(['other.b=3']);
});
