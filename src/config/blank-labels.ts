import { createHash } from 'node:crypto';
import { encodeTerm } from '../rdf/codec.js';
import { blank, type Quad, type Term } from '../rdf/term.js';

/** The quads that have blank nodes, in groups that share none. */
function connectedGroups(quads: readonly Quad[]): Quad[][] {
  const parents = new Map<string, string>();
  const rootOf = (label: string): string => {
    let root = label;
    while (parents.has(root)) root = parents.get(root)!;
    for (let step = label; step !== root;) {
      const next = parents.get(step)!;
      parents.set(step, root);
      step = next;
    }
    return root;
  };
  const labelsOf = (quad: Quad) => quad.filter(({ kind }) => kind === 'blank').map(({ value }) => value);
  for (const quad of quads) {
    const [first, ...others] = labelsOf(quad).map(rootOf);
    for (const other of others) if (other !== first) parents.set(other, first!);
  }
  const groups = new Map<string, Quad[]>();
  for (const quad of quads) {
    const [label] = labelsOf(quad);
    if (label === undefined) continue;
    const root = rootOf(label);
    if (!groups.get(root)?.push(quad)) groups.set(root, [quad]);
  }
  return [...groups.values()];
}

/**
 * Names each blank node after `scope` and what is said about it and the blank nodes that it touches. An edit
 * elsewhere in the file then leaves its label alone, and the rules that matched it do not fire again.
 * `folder` is left out of the IRIs that begin with it, so that moving the file changes no label.
 */
export function withStableLabels(quads: readonly Quad[], scope: string, folder: string): Quad[] {
  const relabelled = new Map<string, Term>();
  const copies = new Map<string, number>();
  for (const group of connectedGroups(quads)) {
    const numbers = new Map<string, number>();
    const shape = (term: Term) => {
      if (term.kind !== 'blank') return encodeTerm(term).replace(folder, '');
      if (!numbers.has(term.value)) numbers.set(term.value, numbers.size);
      return numbers.get(term.value);
    };
    const hash = createHash('sha256').update(scope);
    for (const quad of group) hash.update(JSON.stringify(quad.map(shape)));
    const digest = hash.digest('hex').slice(0, 16);
    const copy = copies.get(digest) ?? 0;
    copies.set(digest, copy + 1);
    for (const [label, number] of numbers)
      relabelled.set(label, blank(`f${digest}_${copy * numbers.size + number}`));
  }
  const rename = (term: Term) => (term.kind === 'blank' ? relabelled.get(term.value)! : term);
  return quads.map(([s, p, o, g]) => [rename(s), rename(p), rename(o), rename(g)]);
}
