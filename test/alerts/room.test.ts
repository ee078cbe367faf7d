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

const FIGURES = '{count(x > 0, 10h)} {sum(x, 10h)} {avg(x, 10h)} {max(x, 10h)} {sum(x, today)}';
const withSpans = () => new Rig({ show: { each: 'ask', message: FIGURES } }, { a: {} });
const figures = (rig) => rig.read('a', { ask: 1 }).messages().at(-1).split(' ').map(Number);

it('gives a span a reading once, though its tick is undone and run again', () => {
  const [plain, disturbed] = [withSpans(), withSpans()];
  // It fires only once a span has taken the reading.
  disturbed.sparql = `# @name loop
    INSERT { <urn:turn> <urn:is> ?next } WHERE {
      GRAPH rg:figures { ?device ?part ?figure FILTER(?figure IN (77, 78)) }
      OPTIONAL { <urn:turn> <urn:is> ?n } BIND(COALESCE(?n, 0) + 1 AS ?next) }`;
  disturbed.limits = { firings: 5 };
  for (const rig of [plain, disturbed])
    rig.restart(0).read('a', { x: 1 }).at(601).read('a', { x: 77 }).at(602).read('a', { x: 78 }).at(610);
  expect(disturbed.events()).toEqual(['601 loop fault', '602 loop fault']);
  expect(figures(disturbed)).toEqual(figures(plain));
  expect(figures(disturbed.restart(620))).toEqual(figures(plain.at(620)));
});

it('counts spans among the holders of memory, and frees most of it with little change to their figures', () => {
  const [plain, short] = [withSpans(), withSpans()];
  for (const rig of [plain, short]) {
    for (let minute = 0; minute < 660; minute += 2) rig.at(minute).read('a', { x: 10 + (minute % 7) });
    rig.restart(660);
  }
  const largest = () => short.engine.holders().sort((a, b) => b.bytes - a.bytes)[0];
  const before = largest();
  expect(before).toMatchObject({ name: "the alerts' spans", ofAlert: true });
  short.engine.shed(before, before.parts.count, 0);
  expect(short.engine.holders().find(({ name }) => name === before.name).bytes).toBeLessThan(
    before.bytes / 4,
  );

  const coarse = figures(short);
  figures(plain).forEach((exact, index) => expect(Math.abs(coarse[index] / exact - 1)).toBeLessThan(0.03));
  expect(figures(short.restart(660))).toEqual(coarse);
});

it('holds a rule to its own memory, though another reports under the same name', () => {
  const rig = new Rig({});
  rig.sparql = `# @name hoard
    # @rule site
    INSERT { ?o <urn:was> ?v } WHERE { ?o sosa:hasSimpleResult ?v } ;
    # @name high
    # @rule site
    SELECT ?o { ?o sosa:hasSimpleResult 1000 }`;
  rig.restart(0);
  for (let x = 0; x < 50; x++) rig.read('a', { x });
  const [largest] = rig.engine.holders().sort((a, b) => b.bytes - a.bytes);
  rig.engine.shed(largest, 0, 0);
  expect(rig.engine.rules().flatMap(({ name, suspended }) => (suspended ? name : []))).toEqual(['hoard']);
});
