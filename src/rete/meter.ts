import type { Row, Term } from '../rdf/term.js';
import type { Node } from './node.js';

/** So much of each term's text is paid for by the row that holds it. */
const FREE_TEXT = 100;

/** Gives what a term's text costs in a budget of bytes. A character counts as one. */
export const textCost = (term: Term | undefined): number =>
  term !== undefined && term.unspelt === undefined ? Math.max(0, term.value.length - FREE_TEXT) : 0;

export function rowTextCost(row: Row): number {
  let cost = 0;
  for (let slot = 0; slot < row.length; slot++) cost += textCost(row[slot]);
  return cost;
}

/** What a meter counts: rows, bytes of text, or bytes of memory. Each is also the key of its limit. */
export type Unit = 'rows' | 'bytes' | 'growth';

/** Counts what a network's nodes make, and which nodes made it. */
export class Meter {
  /** How much of the budget is left. */
  left = Infinity;
  /** A propagation may take `left` down to this before it is interrupted. */
  floor = 0;
  /** The nodes that have spent something since the last `refill`. */
  readonly spenders: Node[] = [];
  readonly #spent: number[] = [];

  constructor(readonly unit: Unit) {}

  add(node: Node): void {
    this.#spent[node.id] = 0;
  }

  refill(left: number): void {
    this.left = left;
    this.floor = 0;
    while (this.spenders.length > 0) this.#spent[this.spenders.pop()!.id] = 0;
  }

  /** Returns false once the floor is passed. `amount` must be positive. */
  spend(amount: number, node: Node): boolean {
    if ((this.#spent[node.id]! += amount) === amount) this.spenders.push(node);
    return (this.left -= amount) >= this.floor;
  }

  spentBy(node: Node): number {
    return this.#spent[node.id]!;
  }
}
