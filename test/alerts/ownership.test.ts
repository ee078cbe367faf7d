import { describe, expect, test } from 'vitest';
import { Rig as EngineRig } from '../support/engine.js';
import { Rig } from './rig.js';

const warm = { when: 't > 8', for: '10m' };
const everythingIn = (graph) => `DELETE WHERE { GRAPH ${graph} { ?s ?p ?o } }`;

describe.each([
  'CLEAR ALL',
  'DROP NAMED',
  'DELETE WHERE { ?s ?p ?o }',
  'MOVE DEFAULT TO <urn:x:elsewhere>',
  everythingIn('rg:alerts'),
  everythingIn('rg:alertState'),
  everythingIn('?g'),
  'MOVE rg:alertState TO <urn:x:elsewhere>',
])('after %s', (request) => {
  test.each([
    ['an alert', warm],
    ['an alert in a rule file', { copied: warm }],
  ])('%s that was open clears once, and its hold that was under way raises', (_, alert) => {
    const rig = new Rig({ warm: alert }).read('a', { t: 9 }).at(5).read('b', { t: 9 });
    rig.at(12).update(request).at(20).read('a', { t: 1 }).at(21).read('a', { t: 2 });
    expect(rig.at(60).events()).toEqual(['10 warm raised a', '15 warm raised b', '20 warm cleared a']);
  });
});

test("a request cannot raise or clear an alert with the signals of the alert's own rules", () => {
  const rig = new Rig({ warm: { when: 't > 8' } }).read('a', { t: 9 });
  const signal = (name) => `INSERT DATA { GRAPH rg:tick { dev:a <urn:retegate:alert:warm/${name}> true } }`;
  expect(rig.at(1).update(signal('cleared')).update(signal('raised')).events()).toEqual(['0 warm raised a']);
});

test('times of day and spans that were filling go on after CLEAR ALL', () => {
  const rig = new Rig({ check: { at: '16:00' }, mean: { when: 'avg(t, 10m) > 8' } }).read('a', { t: 9 });
  rig.at(1).update('CLEAR ALL').at(5).read('a', { t: 9 });
  expect(rig.at(300).events()).toEqual(['10 mean raised a', '240 check match']);
});

test('an alert whose device loses its tags to CLEAR ALL clears, and says why', () => {
  const rig = new Rig({ warm: { when: 't > 8', devices: { kind: 'fridge' } } }, { a: { kind: 'fridge' } });
  expect(rig.read('a', { t: 9 }).at(1).update('CLEAR ALL').events()).toEqual([
    '0 warm raised a',
    '1 warm cleared a (the device was removed, or the alert no longer covers it)',
  ]);
});

describe.each(['rg:alerts', 'rg:alertState'])('the graph %s', (graph) => {
  const rules = `# @name seen\nSELECT ?s { GRAPH ?g { ?s a rg:Alert } }`;
  const forged = `GRAPH ${graph} { :forged a rg:Alert } GRAPH :other { :allowed a rg:Alert }`;

  test.each(['none', 'latest', 'forever', 1000])('takes nothing from an event under keep: %s', (keep) => {
    const rig = new EngineRig({ rules, streams: { in: { keep } } });
    rig.send(0, forged);
    expect(rig.events()).toEqual(['0 seen s=allowed']);
  });

  test('takes nothing from a request', () => {
    const rig = new EngineRig({ rules });
    rig.update(0, `INSERT DATA { ${forged} } ; ADD :other TO ${graph}`);
    expect(rig.events()).toEqual(['0 seen s=allowed']);
  });

  test('takes nothing from a file of facts', () => {
    expect(new EngineRig({ rules, facts: forged }).events()).toEqual(['0 seen s=allowed']);
  });
});
