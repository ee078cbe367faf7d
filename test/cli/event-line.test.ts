import { expect, it } from 'vitest';
import { eventLine } from '../../src/cli/event-line.js';
import { jsonText } from '../../src/cli/text.js';
import { eventNumber } from '../support/store.js';

it('events of each kind line up', () => {
  const events = [
    { kind: 'raised', device: 'fridge1', message: 'fridge1 is at 9 °C', values: { temperature: 9 } },
    { kind: 'cleared', device: 'fridge1', reason: 'removed' },
    { values: { n: 1, who: 'Ann Lee' } },
    { kind: 'graph', rdf: '<a> <b> <c> .\n<a> <b> <d> .\n' },
    { kind: 'reading', rule: undefined, device: 'bench', property: 'light', value: 0, unit: 'lx' },
    { kind: 'rejected', rule: undefined, source: 'board', reason: 'bad checksum' },
  ];
  expect(events.map((fields) => eventLine(eventNumber(0, fields)))).toEqual([
    '2026-03-10T12:00:00.000Z  raised     warm                fridge1       fridge1 is at 9 °C',
    '2026-03-10T12:00:00.000Z  cleared    warm                fridge1       (removed)',
    '2026-03-10T12:00:00.000Z  match      warm                -             n=1 who="Ann Lee"',
    '2026-03-10T12:00:00.000Z  graph      warm                -             <a> <b> <c> . <a> <b> <d> .',
    '2026-03-10T12:00:00.000Z  reading    -                   bench         light=0 lx',
    '2026-03-10T12:00:00.000Z  rejected   board               -             bad checksum',
  ]);
});

it('a reason that the message gives is not said twice', () => {
  const reason = 'the alert was removed';
  const event = eventNumber(0, { kind: 'cleared', message: `warm cleared: ${reason}`, reason });
  expect(eventLine(event)).toMatch(/ warm cleared: the alert was removed$/);
});

it('nothing in an event can steer a terminal or begin a line', () => {
  const text = 'a\x1b[2J\x9b\r\n\u202e\u2028';
  const event = eventNumber(0, { rule: text, device: text, message: text, reason: text });
  expect(eventLine(event) + jsonText(event)).toMatch(/^[ -~]+$/);
  expect(JSON.parse(jsonText(event))).toEqual(event);
});
