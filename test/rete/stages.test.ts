import { expect, it } from 'vitest';
import { literal } from '../../src/rdf/term.js';
import { Network } from '../../src/rete/network.js';
import { PASSIVE } from '../../src/rete/node.js';
import { Filter } from '../../src/rete/operators/stateless.js';

it('a chain of stages may be longer than the stack is deep', () => {
  const network = new Network();
  const add = (spec) => network.node({ key: '', description: '', ...spec }, 'rule');
  const source = add({ inputs: [], create: () => PASSIVE });
  let last = source;
  for (let refused = 1; refused <= 50_000; refused++)
    last = add({ inputs: [last], stage: (node) => new Filter(node, ([term]) => +term.value !== refused) });
  const seen = [];
  const run = () => seen.push(...last.out.rows.slice(0, last.out.length).map(([term]) => +term.value));
  add({ inputs: [last], create: () => ({ run, size: 0 }) });

  for (const number of [0, 1, 255, 256, 257, 50_000, 50_001]) source.enter([literal(String(number))], 1);
  network.propagate();
  expect(seen).toEqual([0, 50_001]);
});

it('a retraction is worked out only while a row has got through to a memory', () => {
  const network = new Network();
  const add = (spec) => network.node({ key: '', description: '', ...spec }, 'rule');
  const [asked, seen] = [[], []];
  const source = add({ inputs: [], create: () => PASSIVE });
  const all = add({
    inputs: [source],
    stage: (node) => new Filter(node, ([term]) => asked.push(term.value) > 0),
  });
  const hot = add({ inputs: [all], stage: (node) => new Filter(node, ([term]) => term.value === 'hot') });
  add({ inputs: [hot], create: () => ({ run: () => seen.push(hot.out.weights[0]), size: 0 }) });

  for (const change of ['+cold', '-cold', '+hot', '+mild', '-mild', '-hot', '+cold', '-cold']) {
    source.enter([literal(change.slice(1))], change[0] === '+' ? 1 : -1);
    network.propagate();
  }
  expect(seen).toEqual([1, -1]);
  expect(asked).toEqual(['cold', 'hot', 'mild', 'mild', 'hot', 'cold']);
});
