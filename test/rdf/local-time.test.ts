import { expect, test } from 'vitest';
import { nextLocalTime } from '../../src/rdf/local-time.js';
import { inPeriod, parsePeriod } from '../../src/rdf/period.js';

test.each([
  ['later today', 'Europe/Berlin', '2026-03-10T12:00Z', '16:00', '2026-03-10T15:00Z'],
  ['strictly after', 'Europe/Berlin', '2026-03-10T15:00Z', '16:00', '2026-03-11T15:00Z'],
  ['skipped in spring', 'Europe/Berlin', '2026-03-28T12:00Z', '02:30', '2026-03-29T01:00Z'],
  ['repeated in autumn', 'Europe/Berlin', '2026-10-24T12:00Z', '02:30', '2026-10-25T00:30Z'],
  ['only once in autumn', 'Europe/Berlin', '2026-10-25T00:30Z', '02:30', '2026-10-26T01:30Z'],
  ['a skipped midnight', 'America/Santiago', '2026-09-05T12:00Z', '00:00', '2026-09-06T04:00Z'],
  ['a jump of half an hour', 'Australia/Lord_Howe', '2026-10-03T00:00Z', '02:15', '2026-10-03T15:30Z'],
  ['a zone off the hour', 'Asia/Kathmandu', '2026-03-10T00:00Z', '6:00:30', '2026-03-10T00:15:30Z'],
])('the next local time: %s', (_, zone, after, time, expected) => {
  expect(new Date(nextLocalTime(Date.parse(after), time, zone))).toEqual(new Date(expected));
});

test.each(['24:00', '16', '16:60', 'noon', ''])('"%s" is no time of day', (text) => {
  expect(nextLocalTime(0, text, 'UTC')).toBeUndefined();
});

test.each([
  ['Mon-Fri 19:00-07:00', '2026-03-14T05:59Z', true],
  ['Mon-Fri 19:00-07:00', '2026-03-14T06:00Z', false],
  ['Mon-Fri 19:00-07:00', '2026-03-09T03:00Z', false],
  ['Mon-Fri 19:00-07:00', '2026-03-09T18:00Z', true],
  ['Sat,Sun', '2026-03-15T22:59Z', true],
  ['Sat,Sun', '2026-03-15T23:00Z', false],
  ['friday - Monday, wed 22:00-24:00', '2026-03-15T22:30Z', true],
  ['19:00-02:30', '2026-10-25T01:15Z', false],
])('%s in Berlin at %s is %s', (period, time, expected) => {
  expect(inPeriod(Date.parse(time), parsePeriod(period), { zone: 'Europe/Berlin' })).toBe(expected);
});

test.each(['', '19:00', '19-07', 'Mo-Fr', 'Mon-Wed-Fri', 'Mon,', '08:00-25:00'])(
  '"%s" is no period',
  (text) => {
    expect(parsePeriod(text)).toBeUndefined();
  },
);
