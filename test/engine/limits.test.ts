import { expect, it } from 'vitest';
import { Rig } from '../support/engine.js';

const OTHER = '# @name other\nSELECT ?n WHERE { ?s :c ?n }';
const FLOOD = Array.from({ length: 50 }, (_, number) => `:s${number} :a 1 .`).join(' ');
const forever = { in: { keep: 'forever' } };

it("refuses a rule's timers past the limit, with one fault across a restart and a cleared when there is room", () => {
  const rule = 'INSERT { GRAPH rg:timers { ?s rg:after "PT1H"^^xsd:duration ; :note 1 } } WHERE { ?s :a ?n }';
  const rig = new Rig({ rules: `${rule} ;\n${OTHER}`, streams: forever }, { limits: { timers: 20 } });
  rig.send(1, `${FLOOD} :s :c 7 .`);
  expect(rig.events()).toEqual(['1 other n=7', '1 gateway fault limit=timers']);
  expect(rig.all.at(-1).message).toContain('limits.timers');
  rig.restart(2);
  for (const at of [3, 4, 5]) rig.send(at, `:t${at} :a 1 .`);
  expect(rig.engine.counts().timers).toBe(20);
  expect(rig.facts().filter((fact) => fact.includes('note'))).toHaveLength(20);
  rig.advance(3601);
  rig.send(3602, ':u :a 1 .');
  expect([rig.events(), rig.engine.counts().timers]).toEqual([['3601 gateway cleared limit=timers'], 1]);
});

it('leaves out the rule that would pass limits.memory, and takes the input', () => {
  const rules = `# @name wide\nSELECT * WHERE { ?s :a ?n . ?s :b ?m } ;\n${OTHER}`;
  const rig = new Rig({ rules, streams: forever }, { limits: { memory: 20 } });
  rig.send(1, `${FLOOD} :s :c 7 .`);
  rig.send(2, ':s :c 8 .');
  expect(rig.events()).toEqual(['1 wide fault', '1 other n=7', '2 other n=8']);
  expect(rig.all[0].message).toContain('limits.memory');
  expect(rig.engine.counts().rows).toBeLessThan(20);
});

it('shows rules the readings of a known device in a full workspace, and blames no rule for having no room', () => {
  const rules = `# @name copy\nINSERT { ?o :copy ?v } WHERE { ?o sosa:hasSimpleResult ?v FILTER(?v > 50) } ;
    # @name high\nSELECT ?v { ?o sosa:hasSimpleResult ?v FILTER(?v > 50) }`;
  const rig = new Rig({ rules, streams: forever }, { limits: { facts: 30 } });
  for (let at = 1; at <= 20; at++) rig.read(at, 'd', 't', at);
  const { facts } = rig.engine.counts();
  expect(rig.events()).toEqual([expect.stringMatching(/gateway fault limit=facts$/)]);
  for (const at of [51, 52, 53, 54]) rig.read(at, 'd', 't', at);
  expect(rig.events()).toEqual([51, 52, 53, 54].map((at) => `${at} high v=${at}`));
  expect([rig.engine.counts().facts, rig.read(60, 'new', 't', 1).accepted]).toEqual([facts, false]);
});
