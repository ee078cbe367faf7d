/**
 * A junction is the memory of all the joins that share one input and one key. It holds the shared input's rows once.
 * Under the same keys it holds the rows of each join's other input; those joins are its partners. So a shared row finds
 * just the joins that have a match for it, and a thousand rules about different devices cost a reading what one does.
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

  /** How many rows the shared input has. Each partner counts its own. */
  get size(): number {
    return this.shared.size;
  }

  close(): void {
    this.memory.close();
  }

  run(node: Node): void {
    const { memory, shared } = this;
    const { rows, weights, length } = this.#input;
    for (let index = 0; index < length && !node.closed; index++) {
      // A partner may have been closed for making too many rows, and later rows must not meet all its entries.
      memory.purge();
      const row = rows[index]!;
      const weight = weights[index]!;
      const bucket = memory.bucket(shared, row);
      memory.change(bucket, shared, row, weight);
      for (let entry = memory.firstOfPartners(bucket); entry !== 0; entry = memory.next(entry))
        memory.tableOf(entry).partner!.meet(entry, row, weight);
    }
  }
}
