import { expect, test } from 'vitest';
import { compileAlerts } from '../../src/alerts/compile.js';
import { alertOptions } from '../../src/alerts/options.js';
import { inPeriod, parsePeriod } from '../../src/rdf/period.js';
import { compile, Rig } from './rig.js';

const BERLIN = { zone: 'Europe/Berlin', location: [52.5, 13.4] };
const HELSINKI = { zone: 'Europe/Helsinki', location: [60.2, 24.9] };
const TROMSO = { zone: 'Europe/Oslo', location: [69.6, 18.9] };
const AUCKLAND = { zone: 'Pacific/Auckland', location: [-36.8, 174.8] };

/** How many of the 24 hours from noon UTC are in the period, to the nearest hour. */
function hoursIn(text, day, place) {
  const times = Array.from({ length: 96 }, (_, index) => Date.parse(`${day}T12:00Z`) + index * 900_000);
  return Math.round(times.filter((time) => inPeriod(time, parsePeriod(text), place)).length / 4);
}

test.each([
  ['sunrise-sunset', '2026-06-21', 17, BERLIN],
  ['Sunset + 1h - Sunrise - 1h', '2026-06-21', 5, BERLIN],
  ['sunrise-sunset', '2026-06-21', 10, AUCKLAND],
  ['22:15-sunrise', '2026-12-21', 10, BERLIN],
  ['sunrise-02:00', '2026-12-21', 18, BERLIN],
  ['Sun sunset-24:00', '2026-12-20', 8, BERLIN],
  ['Sun sunset-24:00', '2026-12-21', 0, BERLIN],
  ['sunset-22:00', '2026-06-21', 0, HELSINKI],
  ['06:00-sunrise', '2026-06-21', 0, HELSINKI],
  ['sunset+2h-sunrise', '2026-06-21', 3, HELSINKI],
  ['sunrise-sunset', '2026-06-21', 24, TROMSO],
  ['sunset-1h-sunrise+1h', '2026-06-21', 0, TROMSO],
  ['sunrise-sunset', '2026-12-21', 0, TROMSO],
  ['sunset+2h-sunrise', '2026-12-21', 24, TROMSO],
])('%s on %s lasts %i hours', (text, day, hours, place) => {
  expect(hoursIn(text, day, place)).toBe(hours);
});

test('each hour of a year beyond the polar circle is either day or night', () => {
  const [day, night] = ['sunrise-sunset', 'sunset-sunrise'].map(parsePeriod);
  const times = Array.from({ length: 1250 }, (_, index) => Date.parse('2026-01-01Z') + index * 7 * 3_600_000);
  expect(times.filter((time) => inPeriod(time, day, TROMSO) === inPeriod(time, night, TROMSO))).toEqual([]);
});

const hourly = (events) => events.map((event) => event.replace(/^[\d.]+/, (at) => Math.round(at / 60)));

test('a schedule follows the sun through a restart, and catches up on only the last day of a long stop', () => {
  const rig = new Rig({ night: { during: 'sunset-sunrise' } });
  expect(hourly(rig.at(600).events())).toEqual(['5 night raised']);
  expect(hourly(rig.restart(700).at(1800).events())).toEqual(['18 night cleared', '29 night raised']);
  expect(hourly(rig.restart(10 * 1440).events())).toEqual([
    '41 night cleared',
    '221 night raised',
    '233 night cleared',
  ]);
});

test('periods in a list that meet are one period', () => {
  const rig = new Rig({ open: { during: ['13:00-14:00', '14:00-15:00', '16:00-sunset'] } });
  expect(hourly(rig.at(600).events())).toEqual([
    '1 open raised',
    '3 open cleared',
    '4 open raised',
    '5 open cleared',
  ]);
});

test('a fault in a list of periods is placed at its item, and the sun needs a location', () => {
  expect(() => compile({ a: { during: ['Sat', 'sunset+30-sunrise'] } })).toThrow(/^during\.1:.*not a period/);
  const options = alertOptions.parse({ when: 'during("sunset-sunrise")' });
  const written = { name: 'a', options, locate: () => ({ file: 'f', line: 1, column: 1 }) };
  expect(() => compileAlerts([written], { gateway: 'local', devices: [] })).toThrow('location: [52.5, 13.4]');
});
