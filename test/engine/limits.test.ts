import { expect, it } from 'vitest';
import { Rig } from '../support/engine.js';

it.each([
  ['timers', 'INSERT { GRAPH rg:timers { ?s rg:after "PT1H"^^xsd:duration } } WHERE { ?s :a ?n }'],
  ['memory', 'SELECT * WHERE { ?s :a ?n . ?s :b ?m }'],
])('refuses the input that would pass limits.%s, names the key, and takes other input', (key, rule) => {
  const rig = new Rig(
    { rules: `${rule} ;\n# @name other\nSELECT ?n WHERE { ?s :c ?n }`, streams: { in: { keep: 'forever' } } },
    { limits: { [key]: 20 } },
  );
  const flood = Array.from({ length: 50 }, (_, number) => `:s${number} :a 1 .`).join(' ');
  expect(rig.send(1, flood)).toEqual({ accepted: false, reason: expect.stringContaining(`limits.${key}`) });
  expect(rig.drafts()).toMatchObject([{ kind: 'fault' }]);
  expect([rig.facts(), rig.engine.counts().timers]).toEqual([[], 0]);
  rig.send(2, ':s :c 7 .');
  expect(rig.events()).toEqual(['2 other n=7']);
});
