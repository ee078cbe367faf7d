import type { Row } from '../rdf/term.js';

/** So few items are soon overwritten, and not worth clearing. */
const FEW = 64;
/** Room for more is given up, or a start would leave each node with an array as long as the workspace. */
const MANY = 16_384;

/** An array to fill again from its start, in the place of one that has `used` items. They can now be collected. */
export function recycled<Item>(items: Item[], used: number): Item[] {
  if (used <= FEW) return items;
  return used > MANY ? [] : items.fill(undefined as Item, 0, used);
}

/**
 * A batch of signed rows. It need not be net: a row may come and go within it. But its order matters: applied
 * from the start, it never takes away a row that is not there, and every operator must keep that true.
 */
export class Delta {
  rows: Row[] = [];
  weights: number[] = [];
  length = 0;

  push(row: Row, weight: number): void {
    this.rows[this.length] = row;
    this.weights[this.length++] = weight;
  }

  clear(): void {
    this.rows = recycled(this.rows, this.length);
    if (this.rows.length === 0) this.weights = [];
    this.length = 0;
  }
}
