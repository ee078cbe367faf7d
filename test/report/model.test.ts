import { expect, test } from 'vitest';
import { makeReport } from '../../src/report/make.js';
import { defaultLimits } from '../../src/model/limit.js';
import { storeLimits } from '../../src/store/limits.js';
import { startOf } from '../../src/rdf/calendar.js';
import { Random } from '../simulator/random.js';
import { commit, DAY, openStore, readingAt, scratchFolder } from '../support/store.js';
import { plainReport } from './plain-loops.js';
import { eventAt, HOUR, iso, MINUTE } from './site.js';

const RUNS = Number(process.env.ORACLE_RUNS ?? 32);
const FIRST_SEED = Number(process.env.ORACLE_SEED ?? 1);
const seeds = Array.from({ length: RUNS }, (_, run) => FIRST_SEED + run);

/** Both changes of the clocks, in zones that change them at night, at midnight and by half an hour. */
const CHANGES = [
  ['Europe/Berlin', '2026-03-29T01:00Z'],
  ['Europe/Berlin', '2026-10-25T01:00Z'],
  ['America/New_York', '2026-03-08T07:00Z'],
  ['America/New_York', '2026-11-01T06:00Z'],
  ['America/Santiago', '2026-04-05T03:00Z'],
  ['America/Santiago', '2026-09-06T04:00Z'],
  ['Australia/Lord_Howe', '2026-04-04T15:00Z'],
  ['Australia/Lord_Howe', '2026-10-03T15:30Z'],
];
const RULES = { low: 2, high: 8, grace: 5 * MINUTE };

/** Six days of a fridge that wanders out of its range, with a probe that now and then falls silent. */
function fridge(random, middle) {
  const every = random.pick([2, 5, 15]) * MINUTE;
  const readings = [];
  for (let [time, value] = [middle - 3 * DAY, 5]; !(readings.at(-1)?.time > middle + 3.1 * DAY);) {
    value = Math.round(10 * (5 + 0.93 * (value - 5) + random.between(-11, 11) / 10)) / 10 || 0;
    readings.push(readingAt(time, { value, unit: 'Cel' }));
    time += random.chance(0.004) ? random.between(1, 9) * HOUR + 1000 : every;
    if (random.chance(0.1)) time += random.between(-20, 20) * 1000;
  }
  return readings;
}

/** Stores the readings in uploads, of which some come late and some twice. */
function upload(store, readings, random, now) {
  const uploads = [];
  for (let start = 0; start < readings.length; start += uploads.at(-1).length)
    uploads.push(readings.slice(start, start + random.between(1, 300)));
  const late = uploads.filter(() => random.chance(0.3));
  const again = uploads.filter(() => random.chance(0.2));
  const order = [...uploads.filter((one) => !late.includes(one)), ...late.reverse(), ...again];
  for (const [index, part] of order.entries()) {
    const arrival = now - (order.length - index) * MINUTE;
    commit(store, { time: arrival, readings: part.map((reading) => ({ ...reading, arrival })) });
  }
}

/** Lets the history file what has come, and keep to its limit. */
function settle(store, time) {
  do commit(store, { time: (time += 2 * HOUR) });
  while (store.behind);
}

function scene(seed) {
  const random = new Random(seed);
  const [zone, change] = CHANGES[seed % CHANGES.length];
  const middle = Date.parse(change);
  const period = {
    from: middle - random.between(24 * 60, 48 * 60) * MINUTE,
    until: middle + random.between(24 * 60, 48 * 60) * MINUTE,
  };
  return { random, zone, period, readings: fridge(random, middle), now: middle + 5 * DAY };
}

const reportOf = (state, { zone, period, now }) =>
  makeReport({
    state,
    gateway: 'local',
    timezone: zone,
    grace: RULES.grace,
    now,
    period,
    range: { min: 2, max: 8 },
  }).report.series[0];

test.each(seeds)('a report agrees with plain loops (seed %i)', (seed) => {
  const made = scene(seed);
  const { random, zone, period, now } = made;
  // The gateway is off twice, and the readings of the second time are uploaded later.
  const off = [5, 20].map((hours) => {
    const from = period.from + hours * HOUR + random.between(0, 3600) * 1000;
    return { from, until: from + random.between(6, 40) * MINUTE };
  });
  const readings = made.readings.filter(({ time }) => time <= off[0].from || time >= off[0].until);
  const folder = scratchFolder();
  const store = openStore(folder, { history: 1000 * DAY });
  upload(store, readings, random, now);
  const notices = off.map(({ from, until }) =>
    eventAt(0, 'fault', {
      rule: 'gateway',
      reason: 'gap',
      device: undefined,
      time: iso(until),
      values: { from: iso(from), until: iso(until) },
    }),
  );
  commit(store, { time: now, events: notices.map((event) => ({ event })) });
  if (random.chance(0.5)) settle(store, now + 2 * DAY);
  const { mean, mkt, inside, unknown, ...exact } = plainReport(readings, { ...period, zone, off, ...RULES });
  expect(exact.excursions.length).toBeGreaterThan(0);
  expect(reportOf(folder, made)).toMatchObject({
    ...exact,
    mean: expect.closeTo(mean, 6),
    mkt: expect.closeTo(mkt, 6),
    seconds: { inside, unknown },
  });
});

test.each(seeds.slice(0, RUNS / 2))(
  'thinning keeps the figures, and hides no excursion (seed %i)',
  (seed) => {
    const made = scene(seed);
    const { random, zone, readings, now } = made;
    const period = {
      from: startOf('day', made.period.from, zone),
      until: startOf('day', made.period.until, zone, 1),
    };
    const folder = scratchFolder();
    const settings = { history: 1000 * DAY, timezone: zone };
    const store = openStore(folder, settings);
    upload(store, readings, random, now);
    // Newer readings of another series take the room, which is then cut until the fridge's have had to be thinned.
    const newer = Array.from({ length: 8000 }, (_, index) =>
      readingAt(now + index * 1000, { device: 'other', value: random.next() }),
    );
    commit(store, { time: now + DAY, readings: newer });
    settle(store, now + 2 * DAY);
    const history = store.status().historyBytes + 8000 - 200;
    store.configure({ ...settings, limits: { ...defaultLimits(storeLimits), history } });
    settle(store, now + 3 * DAY);

    const series = reportOf(folder, { ...made, period });
    const { mean, mkt, inside, unknown, excursions, ...exact } = plainReport(readings, {
      ...period,
      zone,
      ...RULES,
    });
    expect(series.thinned.length).toBeGreaterThan(0);
    expect(series).toMatchObject({
      ...exact,
      mean: expect.closeTo(mean, 6),
      mkt: expect.closeTo(mkt, 4),
      seconds: { unknown },
    });
    expect(series.seconds.inside).toBeLessThanOrEqual(inside);
    const holds = (reported, { from, until, peak }) =>
      reported.from <= from &&
      (reported.until === null || (until !== null && reported.until >= until)) &&
      (peak > RULES.high ? reported.max >= peak : reported.min <= peak);
    expect(excursions.filter((one) => !series.excursions.some((reported) => holds(reported, one)))).toEqual(
      [],
    );
    expect(series.excursions.filter((reported) => !excursions.some((one) => holds(reported, one)))).toEqual(
      [],
    );
  },
);
