import { expect, it } from 'vitest';
import { checkRules } from '../../src/engine/check.js';
import { Rig, rulesOf } from '../support/engine.js';

const nodesOf = (plan) => [plan, ...plan.inputs.flatMap(nodesOf)];
const planOf = (rules, name = 'r') => nodesOf(new Rig({ rules }).engine.plan(name));
const joinsOf = (where) =>
  planOf(`# @name r\nSELECT * { ${where} }`)
    .map((node) => node.description)
    .filter((text) => /^(join|cross)/.test(text));

it('joins two events through the fact that links them, whatever the order written', () => {
  const joins = joinsOf('?e :agent ?a ; :at ?x . ?f :agent ?b ; :at ?y . ?a :knows ?b FILTER(?x = ?y)');
  expect(joins).not.toContain('cross product');
  expect(joins.filter((text) => /\?[ab]/.test(text))).toEqual(['join on ?b', 'join on ?a']);
});

it('filters before it joins', () => {
  const filter = planOf(
    '# @name r\nSELECT * { ?o :sensor ?s ; :value ?v . ?s :room ?room FILTER(?v > 8) }',
  ).find((node) => node.description.startsWith('filter'));
  expect(filter.inputs.map((node) => node.description)).toEqual(['?o <urn:x:value> ?v']);
});

it('shares nodes between rules that name their variables otherwise', () => {
  const [matches, ...others] = planOf(
    '# @name r\nSELECT ?a { ?a :p ?b ; :q ?c FILTER(?b > ?c) } ;\n# @name twin\nASK { ?x :q ?z ; :p ?y FILTER(?y > ?z) }',
  );
  expect(matches.sharedWith).toEqual([]);
  expect(others.map((node) => node.sharedWith.join())).toEqual(others.map(() => 'twin'));
});

// A budget this small holds only if a reading meets a few rows, and not one for each rule or fact.
const tight = { limits: { rows: 1 } };

it.each([
  ['a constant', (n) => `?o sosa:madeBySensor dev:d${n} ; sosa:hasSimpleResult ?v`],
  ['a filter', (n) => `?o sosa:madeBySensor ?d ; sosa:hasSimpleResult ?v FILTER(?d = dev:d${n})`],
])('stores a reading a few times, not once for each rule that names its device by %s', (_, where) => {
  const rules = Array.from({ length: 100 }, (_, n) => `# @name r${n}\nSELECT ?v { ${where(n)} }`).join(';\n');
  const rig = new Rig({ rules });
  rig.read(1, 'd7', 't', 1);
  expect(rig.events()).toEqual(['1 r7 v=1']);
  expect(rig.engine.counts().rows).toBeLessThan(10);
});

it('hashes a join on a variable that BIND may leave unbound', () => {
  const facts = Array.from({ length: 200 }, (_, n) => `:t${n} :owner ${n} .`).join('\n');
  const rig = new Rig(
    {
      rules: '# @name r\nSELECT ?who { ?e :n ?n BIND(IRI(CONCAT(STR(:t), STR(?n))) AS ?t) ?t :owner ?who }',
      facts,
    },
    tight,
  );
  rig.send(1, '[] :n 7 .');
  expect(rig.events()).toEqual(['1 r who=7']);
});

it('follows a path only from the starts that the rest of the pattern allows', () => {
  const chain = Array.from({ length: 100 }, (_, n) => `:n${n} :feeds :n${n + 1} .`).join('\n');
  const rig = new Rig({
    rules: '# @name r\nSELECT ?to { ?from a :Well ; :feeds+ ?to }',
    facts: `:n98 a :Well . ${chain}`,
  });
  expect(rig.events()).toEqual(['0 r to=n100', '0 r to=n99']);
  expect(rig.engine.counts().rows).toBeLessThan(300);
});

it('stores a row for an OPTIONAL only if the conditions on that row alone hold', () => {
  const rules = '# @name r\nSELECT ?v ?w { ?s :v ?v OPTIONAL { ?s :w ?w FILTER(?v > 1 && ?w < ?v) } }';
  const rig = new Rig({ rules, facts: ':a :v 1, 2, 3 ; :w 0, 2 .' });
  expect(rig.events()).toEqual(['0 r v=1', '0 r v=2 w=0', '0 r v=3 w=0', '0 r v=3 w=2']);
  const optional = nodesOf(rig.engine.plan('r')).find((node) => node.description.startsWith('optional'));
  expect(optional.size).toBe(2);
});

it('keeps the rows of one input once for all the joins that want them under one key', () => {
  const plan = planOf(
    '# @name r\nSELECT * { { ?a :knows ?b . ?y :at ?b } UNION { ?x :at ?a . ?a :near ?b } }',
  );
  expect(plan.map((node) => node.description).filter((text) => text.startsWith('index'))).toEqual([
    'index on ?b',
    'index on ?b (as above)',
  ]);
});

it('plans a FILTER of many conditions with work in proportion to their number', () => {
  const [some, twice] = [300, 600].map((count) => {
    const conditions = Array.from({ length: count }, (_, n) => `?${'vw'[n % 2]} != ${n}`).join(' && ');
    const rules = rulesOf(`ASK { ?s :p ?v OPTIONAL { ?s :q ?w } FILTER(${conditions}) }`);
    const { filter } = Array.prototype;
    let searched = 0;
    Array.prototype.filter = function (...args) {
      searched += this.length;
      return filter.apply(this, args);
    };
    try {
      checkRules(rules);
    } finally {
      Array.prototype.filter = filter;
    }
    return searched;
  });
  expect(twice / some).toBeLessThan(2.2);
});
