import { sameTerm, type Row, type Term } from '../../rdf/term.js';
import type { Slots } from '../row.js';

/** A variable that both rows may bind and that is not part of the join's key. */
export interface LooseVariable {
  /** Its position in the merged row. */
  readonly merged: number;
  readonly right: number;
}

/** How two rows with the same key make one: the left's slots, then the right's. */
export class Pairing {
  constructor(
    readonly left: Slots,
    readonly right: Slots,
    readonly loose: readonly LooseVariable[],
  ) {}

  /** `undefined` if the rows disagree. */
  merge(leftRow: Row, rightRow: Row): Row | undefined {
    const { left, right, loose } = this;
    const row = new Array<Term | undefined>(left.length + right.length);
    for (let index = 0; index < left.length; index++) row[index] = leftRow[left[index]!];
    for (let index = 0; index < right.length; index++) row[left.length + index] = rightRow[right[index]!];
    for (let index = 0; index < loose.length; index++) {
      const { merged, right: slot } = loose[index]!;
      const term = rightRow[slot];
      if (row[merged] === undefined) row[merged] = term;
      else if (term !== undefined && !sameTerm(row[merged], term)) return undefined;
    }
    return row;
  }

  /** The left row alone, in the layout of a merged one. */
  pad(leftRow: Row): Row {
    const { left } = this;
    const row = new Array<Term | undefined>(left.length + this.right.length);
    for (let index = 0; index < row.length; index++)
      row[index] = index < left.length ? leftRow[left[index]!] : undefined;
    return row;
  }
}
