/**
 * The memory of all the joins that have one input, the hub, and one key in common. It holds the hub's rows once,
 * and beside them, under the same keys, the rows of each join's other input. So a hub row finds just the joins
 * that have something for it: a thousand rules about different devices cost a reading what one does.
 */
import { sameTerm, type Row, type Term } from '../../rdf/term.js';
import type { Delta } from '../delta.js';
import type { Bucket, Entry, Partner, Spares } from '../buckets.js';
import { HashTable } from '../hash-table.js';
import type { Node, Operator } from '../node.js';
import { hashSlots, pick, sameSlots, slotsUpTo, type Slots } from '../row.js';

export class Junction implements Operator {
  /** The hub's rows. Each partner counts its own. */
  size = 0;
  readonly #buckets = new HashTable<Bucket>();
  readonly #node: Node;
  readonly #spares: Spares;
  readonly #hub: Delta;
  readonly #key: Slots;
  readonly #keySlots: Slots;

  constructor(node: Node, key: Slots) {
    this.#node = node;
    this.#spares = node.network.spares;
    this.#hub = node.inputs[0]!.out;
    this.#key = key;
    this.#keySlots = slotsUpTo(key.length);
  }

  run(): void {
    const { rows, weights, length } = this.#hub;
    for (let index = 0; index < length; index++) {
      const row = rows[index]!;
      const weight = weights[index]!;
      const bucket = this.bucket(row, this.#key);
      const before = bucket.size;
      this.change(bucket, undefined, row, weight);
      this.size += bucket.size - before;
      for (let entry = bucket.partners; entry; entry = entry.next) entry.owner!.meet(entry, row, weight);
    }
  }

  /** The bucket for a row's key. It must be passed to `change` next, so that no empty one stays. */
  bucket(row: Row, key: Slots): Bucket {
    if (key.length !== 1) return this.#bucketOfMany(row, key);
    const term = row[key[0]!]!;
    for (let bucket = this.#buckets.first(term.hash); bucket; bucket = bucket.chain) {
      if (bucket.hash === term.hash && sameTerm(bucket.key as Term, term)) return bucket;
    }
    const bucket = this.#spares.bucket(term.hash, term);
    this.#buckets.add(bucket);
    return bucket;
  }

  #bucketOfMany(row: Row, key: Slots): Bucket {
    const hash = hashSlots(row, key);
    for (let bucket = this.#buckets.first(hash); bucket; bucket = bucket.chain) {
      if (bucket.hash === hash && sameSlots(bucket.key as Row, this.#keySlots, row, key)) return bucket;
    }
    const bucket = this.#spares.bucket(hash, pick(row, key));
    this.#buckets.add(bucket);
    return bucket;
  }

  /** Returns the row's entry, whose weight is 0 if it has now gone. Both it and the bucket hold until the next call. */
  change(bucket: Bucket, owner: Partner | undefined, row: Row, weight: number): Entry {
    let entry = bucket.find(owner, row);
    if (!entry) {
      bucket.link((entry = this.#spares.entry(row, owner)));
      this.#node.network.held++;
    }
    if ((entry.weight += weight) === 0) {
      bucket.unlink(entry);
      this.#node.network.held--;
      this.#spares.returnEntry(entry);
      if (bucket.size === 0) {
        this.#buckets.remove(bucket);
        this.#spares.returnBucket(bucket);
      }
    }
    return entry;
  }
}
