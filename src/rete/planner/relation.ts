import type { Node } from '../node.js';
import type { Slots } from '../row.js';
import { among, type VariableSet } from './variables.js';

/**
 * A node with names for the slots of its rows. The node knows no names, which is what lets rules that use
 * different ones share it. A slot with no name is ignored, so projecting and renaming cost nothing.
 */
export interface Relation {
  readonly node: Node;
  readonly columns: readonly (string | undefined)[];
  /** The columns that are bound in every row. */
  readonly certain: VariableSet;
}

export function allBound(node: Node, columns: Relation['columns']): Relation {
  return { node, columns, certain: new Set(columns.filter((name) => name !== undefined)) };
}

export const columnNames = (relation: Relation): string[] =>
  relation.columns.filter((name) => name !== undefined);

/** Gives the slot of each name, or −1 for a name that the relation lacks. */
export const slotsOf = (relation: Relation, names: readonly string[]): Slots =>
  names.map((name) => relation.columns.indexOf(name));

export function slotOf(relation: Pick<Relation, 'columns'>, name: string): number | undefined {
  const slot = relation.columns.indexOf(name);
  return slot < 0 ? undefined : slot;
}

export function renamed(relation: Relation, rename: (name: string) => string | undefined): Relation {
  const certain = [...relation.certain].map(rename).filter((name) => name !== undefined);
  const columns = relation.columns.map((name) => (name === undefined ? undefined : rename(name)));
  return { node: relation.node, columns, certain: new Set(certain) };
}

export function keeping(relation: Relation, names: Iterable<string>): Relation {
  const kept = new Set(names);
  return renamed(relation, (name) => (kept.has(name) ? name : undefined));
}

export const without = (relation: Relation, ...names: string[]): Relation =>
  renamed(relation, (name) => (names.includes(name) ? undefined : name));

export const sharedNames = (a: Relation, b: Relation): string[] =>
  among(columnNames(a), new Set(columnNames(b)));
