import type { Row, Term } from '../../rdf/term.js';
import { Latch } from '../operators/latch.js';
import { rowText } from '../row.js';
import type { Planning } from './planning.js';
import { columnNames, slotsOf, type Relation } from './relation.js';
import { unite } from './variables.js';

export interface Latching {
  readonly column: string;
  readonly description: string;
  readonly eachCopy: boolean;
  /** Computes the value from the whole input row, including its unnamed slots. */
  readonly value: (row: Row) => Term;
}

/** Adds a column whose value is fixed while its row lives, restarts included. The node is this rule's own. */
export function latch({ builder, environment }: Planning, input: Relation, latching: Latching): Relation {
  const { column, description, eachCopy, value } = latching;
  const { memory } = environment;
  // The columns are sorted by name, so that a stored key does not depend on the order of the joins.
  const names = columnNames(input).sort();
  const site = builder.nextLatch();
  const keyOf = (row: Row, copy: number) => `${site} ${copy} ${rowText(row)}`;
  const node = builder.ownNode({
    description,
    inputs: [input.node],
    create: () =>
      new Latch(input.node.out, {
        key: slotsOf(input, names),
        eachCopy,
        acquire: (row, copy, whole) =>
          memory?.recall(
            () => keyOf(row, copy),
            () => value(whole),
          ) ?? { value: value(whole) },
        release: (acquired) => memory?.forget(acquired),
      }),
  });
  return { node, columns: [...names, column], certain: unite(input.certain, [column]) };
}
