import { expect, it } from 'vitest';
import { Rig } from './rig.js';

const ALERTS = { warm: { when: 't > 8', for: '5m' }, quiet: { missing: '30m' } };
const NAMES = Array.from({ length: 60 }, (_, number) => `d${number}`);

it.each([
  ['timers', 20],
  ['memory', 1000],
  ['facts', 200],
])('at limits.%s, refuses new devices with one fault and goes on watching the others', (key, limit) => {
  const rig = new Rig(ALERTS);
  rig.limits = { [key]: limit, firings: 2, rows: 10 };
  rig.restart(0);
  for (const name of NAMES) rig.read(name, { t: 4 });
  const watched = NAMES.filter((name) => rig.engine.latest(name, 't'));
  expect(watched.length).toBeGreaterThan(5);
  expect(watched.length).toBeLessThan(NAMES.length);
  expect(rig.engine.takeEvents()).toMatchObject([
    { rule: 'gateway', kind: 'fault', message: expect.stringContaining(`limits.${key}`) },
  ]);

  rig.restart(1);
  for (const name of NAMES) rig.read(name, { t: 9 });
  expect(rig.at(10).events().sort()).toEqual(watched.map((name) => `6 warm raised ${name}`).sort());
  rig.limits = {};
  expect(rig.reload(ALERTS).events()).toEqual(['10 gateway cleared']);
});

it('runs an alert that was stored as suspended', () => {
  const rig = new Rig({ warm: { when: 't > 8' } });
  const { engine } = rig;
  // The first release stored a suspension as three strikes, in the fourth field of a rule's row.
  const rows = engine.takeChanges();
  const suspend = (row) =>
    row.section === 'engine.rule'
      ? { ...row, value: JSON.stringify(JSON.parse(row.value).with(3, 3).slice(0, 5)) }
      : row;
  engine.takeChanges = () => rows.map(suspend);
  rig.restart(1).read('fridge', { t: 9 });
  expect(rig.events()).toEqual(['1 warm raised fridge']);
});
