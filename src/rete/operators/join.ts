import type { Row } from '../../rdf/term.js';
import type { Delta } from '../delta.js';
import type { Entry, Memory, Partner, Shelf } from '../memory.js';
import type { Node, Operator } from '../node.js';
import type { Slots } from '../row.js';
import type { Junction } from './junction.js';
import { Merger, type Pairing, type Side } from './pairing.js';

export interface JoinWiring {
  readonly junction: Junction;
  /** The input that is not the junction's hub, with its side, and its key in the order of the hub's. */
  readonly input: Delta;
  readonly side: Side;
  readonly key: Slots;
  readonly pairing: Pairing;
}

/** An inner join. The junction has run before it, so the hub's change met the old rows and its own meet the new. */
export class Join implements Operator, Partner {
  readonly #node: Node;
  readonly #input: Delta;
  readonly #memory: Memory;
  readonly #shelf: Shelf;
  readonly #ofOwnRow: Merger;
  readonly #ofHubRow: Merger;

  constructor(node: Node, { junction: { memory, hub }, input, side, key, pairing }: JoinWiring) {
    this.#node = node;
    this.#input = input;
    this.#memory = memory;
    this.#shelf = memory.shelf(key, this);
    this.#ofOwnRow = new Merger(memory, pairing, side, this.#shelf, hub);
    this.#ofHubRow = new Merger(memory, pairing, side === 'left' ? 'right' : 'left', hub, this.#shelf);
  }

  get size(): number {
    return this.#shelf.size;
  }

  meet(entry: Entry, hubRow: Row, weight: number): void {
    if (weight > 0 || !this.#node.dry) this.#pair(this.#ofHubRow, hubRow, entry, weight);
  }

  run(): void {
    const memory = this.#memory;
    const { rows, weights, length } = this.#input;
    for (let index = 0; index < length; index++) {
      const row = rows[index]!;
      const weight = weights[index]!;
      const bucket = memory.bucket(this.#shelf, row);
      memory.change(bucket, this.#shelf, row, weight);
      if (weight < 0 && this.#node.dry) continue;
      for (let hub = memory.firstOfHub(bucket); hub !== 0; hub = memory.next(hub))
        this.#pair(this.#ofOwnRow, row, hub, weight);
    }
  }

  #pair(merger: Merger, arriving: Row, entry: Entry, weight: number): void {
    const node = this.#node;
    // Retractions are free: they are bounded by what is held, and an expiry must always be able to complete.
    if (weight > 0) node.network.spend(1, node);
    const row = merger.merge(arriving, entry);
    if (row) node.push(row, weight * this.#memory.weight(entry));
  }
}
