import type { Row } from '../../rdf/term.js';
import type { Delta } from '../delta.js';
import type { Node, Operator } from '../node.js';
import { RowMap, type Keyed } from '../row-map.js';
import type { Slots } from '../row.js';

interface Tally {
  count: number;
  shown: boolean;
  touched: boolean;
}

const newTally = (): Tally => ({ count: 0, shown: false, touched: false });

/** Projects rows to `slots`, and gives each result once. Its output is net. */
export class Distinct implements Operator {
  readonly #input: Delta;
  readonly #slots: Slots;
  readonly #tallies: RowMap<Tally>;

  constructor(input: Delta, slots: Slots) {
    this.#input = input;
    this.#slots = slots;
    this.#tallies = new RowMap(slots.length);
  }

  get size(): number {
    return this.#tallies.size;
  }

  run(out: Node): void {
    const touched: Keyed<Row, Tally>[] = [];
    const { rows, weights, length } = this.#input;
    for (let index = 0; index < length; index++) {
      const entry = this.#tallies.entry(rows[index]!, this.#slots, newTally);
      entry.value.count += weights[index]!;
      if (!entry.value.touched) touched.push(entry);
      entry.value.touched = true;
    }
    for (const entry of touched) {
      const tally = entry.value;
      tally.touched = false;
      if (tally.count > 0 !== tally.shown) out.push(entry.key, tally.shown ? -1 : 1);
      tally.shown = tally.count > 0;
      if (!tally.shown) this.#tallies.remove(entry);
    }
  }
}
