/**
 * The memory of all the joins that have one input, the shared, and one key in common. It holds the shared's rows once,
 * and beside them, under the same keys, the rows of each join's other input. So a shared row finds just the joins
 * that have something for it: a thousand rules about different devices cost a reading what one does.
 */
import type { Delta } from '../delta.js';
import { JoinMemory, type InputTable } from '../memory.js';
import type { Node, Operator } from '../node.js';
import type { Slots } from '../row.js';

export class Junction implements Operator {
  readonly memory: JoinMemory;
  readonly shared: InputTable;
  readonly #input: Delta;

  constructor(node: Node, key: Slots) {
    this.memory = new JoinMemory(node.network, key.length);
    this.shared = this.memory.table(key);
    this.#input = node.inputs[0]!.out;
  }

  /** The shared's rows. Each partner counts its own. */
  get size(): number {
    return this.shared.size;
  }

  run(): void {
    const { memory, shared } = this;
    const { rows, weights, length } = this.#input;
    for (let index = 0; index < length; index++) {
      const row = rows[index]!;
      const weight = weights[index]!;
      const bucket = memory.bucket(shared, row);
      memory.change(bucket, shared, row, weight);
      for (let entry = memory.firstOfPartners(bucket); entry !== 0; entry = memory.next(entry))
        memory.tableOf(entry).partner!.meet(entry, row, weight);
    }
  }
}
