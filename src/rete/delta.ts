import type { Row } from '../rdf/term.js';

/** A batch this small keeps its arrays for the next; a larger one lets its rows be collected. */
const REUSED = 64;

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
    if (this.length > REUSED) {
      this.rows = [];
      this.weights = [];
    }
    this.length = 0;
  }
}
