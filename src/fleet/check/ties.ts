/**
 * A *key* is one device or one gateway, whichever the fleet is partitioned by. A *tie* is a part of a match that is
 * known to come from one key. Its names are the variables whose values belong to that key alone, such as the device or
 * one of its observations. Ties that share a name are one tie. A worker may run a rule if each of its matches is one
 * tie.
 */
import type { TermPattern } from '../../sparql/algebra.js';

export interface Tie {
  /** Variables that every match binds, and `fixed` names. */
  readonly names: ReadonlySet<string>;
  /** Variables that belong to the key if they are bound. They join no ties, since they may be unbound. */
  readonly optional: ReadonlySet<string>;
  /** Whether a match needs data of that key. If not, the partitions that lack the key match too. */
  readonly present: boolean;
}

/** The ties of one branch of a pattern's UNIONs. With none, it reads only what every partition has. */
export type Branch = readonly Tie[];

/** A name for a key that is the same in all matches. No variable is spelt so. */
export const fixed = (key: string) => `<${key}`;
export const isFixed = (name: string) => name.startsWith('<');

export const variableName = (term: TermPattern) => (term.kind === 'variable' ? [term.name] : []);

export const tie = (names: Iterable<string>, present: boolean, optional: Iterable<string> = []): Tie => ({
  names: new Set(names),
  optional: new Set(optional),
  present,
});

export function united(ties: readonly Tie[]): Tie {
  return tie(
    ties.flatMap(({ names }) => [...names]),
    ties.some(({ present }) => present),
    ties.flatMap(({ optional }) => [...optional]),
  );
}

/** Unites the ties that share a name. */
export function joined(ties: readonly Tie[]): Branch {
  let result: Tie[] = [];
  for (const next of ties) {
    const touching = result.filter(({ names }) => [...next.names].some((name) => names.has(name)));
    result = [...result.filter((other) => !touching.includes(other)), united([...touching, next])];
  }
  return result;
}

/** The tie as it is seen outside a subquery or a group, where only some variables are `visible`. */
export function narrowed({ names, optional, present }: Tie, visible: (name: string) => boolean): Tie {
  return tie(
    [...names].filter((name) => isFixed(name) || visible(name)),
    present,
    [...optional].filter(visible),
  );
}

/** Why a rule cannot be shown to keep to one key. `%` in its text stands for the key. */
export class CrossKeyError extends Error {
  constructor(
    message: string,
    /** Which advice fits. */
    readonly remedy: 'split' | 'anchor' | 'window' | 'own',
  ) {
    super(message);
  }
}
