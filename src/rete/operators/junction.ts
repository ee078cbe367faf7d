/**
 * The memory of all the joins that have one input, the hub, and one key in common. It holds the hub's rows once,
 * and beside them, under the same keys, the rows of each join's other input. So a hub row finds just the joins
 * that have something for it: a thousand rules about different devices cost a reading what one does.
 */
import type { Delta } from '../delta.js';
import { Memory, type Shelf } from '../memory.js';
import type { Node, Operator } from '../node.js';
import type { Slots } from '../row.js';

export class Junction implements Operator {
  readonly memory: Memory;
  readonly hub: Shelf;
  readonly #input: Delta;

  constructor(node: Node, key: Slots) {
    this.memory = new Memory(node.network, key.length);
    this.hub = this.memory.shelf(key);
    this.#input = node.inputs[0]!.out;
  }

  /** The hub's rows. Each partner counts its own. */
  get size(): number {
    return this.hub.size;
  }

  run(): void {
    const { memory, hub } = this;
    const { rows, weights, length } = this.#input;
    for (let index = 0; index < length; index++) {
      const row = rows[index]!;
      const weight = weights[index]!;
      const bucket = memory.bucket(hub, row);
      memory.change(bucket, hub, row, weight);
      for (let entry = memory.firstOfPartners(bucket); entry !== 0; entry = memory.next(entry))
        memory.shelfOf(entry).partner!.meet(entry, row, weight);
    }
  }
}
