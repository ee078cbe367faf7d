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
