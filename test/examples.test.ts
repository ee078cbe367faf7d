import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { walks } from '../config/close-friends/simulate.js';

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const run = (...args) => execFileSync(process.execPath, args, { encoding: 'utf8', maxBuffer: 1 << 26 });

/** Does what the top of the example's configuration says. */
function replaySimulation(example) {
  const folder = mkdtempSync(join(tmpdir(), 'retegate-example-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const recording = join(folder, 'input.ndjson');
  writeFileSync(recording, run(inProject(`config/${example}/simulate.js`)));
  const printed = run(
    inProject('dist/cli/main.js'),
    'replay',
    '--json',
    '-c',
    inProject(`config/${example}/retegate.yaml`),
    recording,
  );
  const local = (value) => String(value).replace(/.*[#/:]/, '');
  return printed
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map(({ time, rule, values }) =>
      [time.slice(11, 19), rule, ...Object.values(values).map(local)].join(' '),
    );
}

it('tells Close Friends of each meeting that a plain loop finds', () => {
  const friends = [
    [1, 2],
    [0, 3],
    [0, 4],
    [1, 4],
    [2, 3],
  ];
  const [places, near, expected] = [[], new Set(), []];
  for (const place of walks()) {
    places[place.person] = place;
    for (const friend of friends[place.person].filter((each) => places[each])) {
      const apart = Math.max(
        Math.abs(place.lat - places[friend].lat),
        Math.abs(place.long - places[friend].long),
      );
      for (const pair of [`p${place.person} p${friend}`, `p${friend} p${place.person}`]) {
        if (apart < 0.01 && !near.has(pair))
          expected.push(`${new Date(place.time).toISOString().slice(11, 19)} nearby ${pair}`);
        if (apart < 0.01) near.add(pair);
        if (apart > 0.02) near.delete(pair);
      }
    }
  }
  expect(expected.length).toBeGreaterThan(5);
  expect(replaySimulation('close-friends').sort()).toEqual(expected.sort());
});

it('finds the leak and both failed sensors in the water network, and takes heavy use for no leak', () => {
  expect(replaySimulation('water-network')).toEqual([
    '12:27:00 leak hill',
    '12:40:00 stuck harbour-probe 0.502',
    '12:50:00 silent harbour-gauge harbour',
  ]);
});
