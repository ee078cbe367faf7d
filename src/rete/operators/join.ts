import type { Row } from '../../rdf/term.js';
import type { Delta } from '../delta.js';
import type { Entry, JoinMemory, Partner, InputTable } from '../memory.js';
import type { Node, Operator } from '../node.js';
import type { Slots } from '../row.js';
import type { Junction } from './junction.js';
import { Merger, type Pairing, type Side } from './pairing.js';

export interface JoinWiring {
  readonly junction: Junction;
  /** The join's own input, which is not the shared one. `key` lists its key's slots in the shared input's order. */
  readonly input: Delta;
  readonly side: Side;
  readonly key: Slots;
  readonly pairing: Pairing;
}

/** An inner join. Its junction runs first, so shared rows meet its old rows, and its new rows meet all shared rows. */
export class Join implements Operator, Partner {
  readonly #node: Node;
  readonly #input: Delta;
  readonly #memory: JoinMemory;
  readonly #table: InputTable;
  readonly #ofOwnRow: Merger;
  readonly #ofSharedRow: Merger;

  constructor(node: Node, { junction: { memory, shared }, input, side, key, pairing }: JoinWiring) {
    this.#node = node;
    this.#input = input;
    this.#memory = memory;
    this.#table = memory.table(key, this);
    this.#ofOwnRow = new Merger(memory, pairing, side, this.#table, shared);
    this.#ofSharedRow = new Merger(memory, pairing, side === 'left' ? 'right' : 'left', shared, this.#table);
  }

  get size(): number {
    return this.#table.size;
  }

  close(): void {
    this.#memory.retire(this.#table);
  }

  meet(entry: Entry, sharedRow: Row, weight: number): void {
    if (weight > 0 || !this.#node.skipsRetractions) this.#pair(this.#ofSharedRow, sharedRow, entry, weight);
  }

  run(): void {
    const memory = this.#memory;
    const { rows, weights, length } = this.#input;
    for (let index = 0; index < length && !this.#node.closed; index++) {
      const row = rows[index]!;
      const weight = weights[index]!;
      const bucket = memory.bucket(this.#table, row);
      memory.change(bucket, this.#table, row, weight);
      if (weight < 0 && this.#node.skipsRetractions) continue;
      for (let shared = memory.firstOfShared(bucket); shared !== 0; shared = memory.next(shared))
        this.#pair(this.#ofOwnRow, row, shared, weight);
    }
  }

  #pair(merger: Merger, arriving: Row, entry: Entry, weight: number): void {
    const node = this.#node;
    // Retractions are not charged: they are bounded by what is held, and an expiry must always be able to complete.
    if (weight > 0 && !node.network.spend(node)) return;
    const row = merger.merge(arriving, entry);
    if (row) node.push(row, weight * this.#memory.weight(entry));
  }
}
