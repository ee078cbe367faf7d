import type { Row } from '../../rdf/term.js';
import type { Entry, Partner } from '../buckets.js';
import type { Delta } from '../delta.js';
import type { Node, Operator } from '../node.js';
import type { Slots } from '../row.js';
import type { Junction } from './junction.js';
import type { Pairing } from './pairing.js';

export interface JoinWiring {
  readonly junction: Junction;
  /** The input that is not the junction's hub, with its key in the order of the hub's. */
  readonly input: Delta;
  readonly key: Slots;
  readonly pairing: Pairing;
}

/** An inner join. The junction has run before it, so the hub's change met the old rows and its own meet the new. */
export class Join implements Operator, Partner {
  size = 0;
  readonly #node: Node;
  readonly #wiring: JoinWiring;
  readonly #hubIsLeft: boolean;

  constructor(node: Node, wiring: JoinWiring, hubIsLeft: boolean) {
    this.#node = node;
    this.#wiring = wiring;
    this.#hubIsLeft = hubIsLeft;
  }

  meet(entry: Entry, hubRow: Row, weight: number): void {
    if (weight > 0 || !this.#node.dry) this.#pair(entry.row, hubRow, entry.weight * weight);
  }

  run(): void {
    const { junction, input, key } = this.#wiring;
    const { rows, weights, length } = input;
    for (let index = 0; index < length; index++) {
      const row = rows[index]!;
      const weight = weights[index]!;
      const bucket = junction.bucket(row, key);
      const before = bucket.size;
      junction.change(bucket, this, row, weight);
      this.size += bucket.size - before;
      if (weight < 0 && this.#node.dry) continue;
      for (let hub = bucket.hub; hub; hub = hub.next) this.#pair(row, hub.row, weight * hub.weight);
    }
  }

  #pair(ownRow: Row, hubRow: Row, weight: number): void {
    const node = this.#node;
    const { pairing } = this.#wiring;
    // Retractions are free: they are bounded by what is held, and an expiry must always be able to complete.
    if (weight > 0) node.network.spend(1, node);
    const row = this.#hubIsLeft ? pairing.merge(hubRow, ownRow) : pairing.merge(ownRow, hubRow);
    if (row) node.push(row, weight);
  }
}
