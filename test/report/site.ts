/** A state folder with given readings and events, and its report. */
import { join } from 'node:path';
import { makeReport } from '../../src/report/make.js';
import { folderWith } from '../support/daemon.js';
import { commit, DAY, openStore, readingAt } from '../support/store.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const APRIL = Date.parse('2026-04-01T00:00:00Z');
export const iso = (time) => new Date(time).toISOString();

/** A reading for each value, from `from` on. A value of `undefined` is a reading that never came. */
export const readingsOf = (values, { from = APRIL, every = MINUTE, ...more } = {}) =>
  values.flatMap((value, index) =>
    value === undefined ? [] : [readingAt(from + index * every, { value, unit: 'Cel', ...more })],
  );

export const times = (count, value) => Array(count).fill(value);

let ids = 0;
export const eventAt = (minutes, kind, more = {}) => ({
  ...{ id: `e${ids++}`, time: iso(APRIL + minutes * MINUTE), gateway: 'local', kind },
  ...{ rule: 'warm', device: 'fridge1', severity: 'warning', ...more },
});

export function siteWith(readings, events = [], config = {}) {
  const folder = folderWith({ 'retegate.yaml': { state: 'state', timezone: 'UTC', ...config } });
  const state = join(folder, 'state');
  const store = openStore(state, { history: 1000 * DAY });
  const now = APRIL + 40 * DAY;
  commit(store, { time: now, readings, events: events.map((event) => ({ event })) });
  const made = (minutes, choice = {}) =>
    makeReport({
      ...{ state, gateway: 'local', timezone: 'UTC', grace: 5 * MINUTE, now },
      ...{ period: { from: APRIL, until: APRIL + minutes * MINUTE }, ...choice },
    });
  return { folder, store, made, report: (minutes, choice) => made(minutes, choice).report };
}
