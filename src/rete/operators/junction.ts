/**
 * The memory of all the joins that have one input, the hub, and one key in common. It holds the hub's rows once,
 * and beside them, under the same keys, the rows of each join's other input. So a hub row finds just the joins
 * that have something for it: a thousand rules about different devices cost a reading what one does.
 */
import { sameTerm, type Row, type Term } from '../../rdf/term.js';
import type { Delta } from '../delta.js';
import { HashTable } from '../hash-table.js';
import type { Node, Operator } from '../network.js';
import { hashRow, hashSlots, pick, sameRow, sameSlots, slotsUpTo, type Slots } from '../row.js';

export interface Partner {
  /** A hub row has come or gone under the key of `entry`, which is one of this partner's. */
  meet(entry: Entry, hubRow: Row, weight: number): void;
}

export class Entry {
  hash = 0;
  chain: Entry | undefined = undefined;
  previous: Entry | undefined = undefined;
  next: Entry | undefined = undefined;
  weight = 0;
  /** For a partner that counts the hub rows that match this one. */
  matches = 0;
  /** For such a partner: whether its output shows this row as matched. */
  matched = false;

  constructor(
    readonly row: Row,
    /** `undefined` for a row of the hub. */
    readonly owner: Partner | undefined,
  ) {}
}

/** Up to this many entries are searched in turn for the one to retract; more get a table. */
const CROWDED = 12;

export class Bucket {
  chain: Bucket | undefined = undefined;
  hub: Entry | undefined = undefined;
  partners: Entry | undefined = undefined;
  size = 0;
  crowd: HashTable<Entry> | undefined = undefined;

  /** Nearly every key is one term, and is kept as that. */
  constructor(
    readonly hash: number,
    readonly term: Term | undefined,
    readonly terms: Row | undefined,
  ) {}

  find(owner: Partner | undefined, row: Row): Entry | undefined {
    if (this.crowd) {
      const hash = hashRow(row);
      let entry = this.crowd.first(hash);
      while (entry && !(entry.hash === hash && entry.owner === owner && sameRow(entry.row, row)))
        entry = entry.chain;
      return entry;
    }
    let entry = owner ? this.partners : this.hub;
    while (entry && !(entry.owner === owner && sameRow(entry.row, row))) entry = entry.next;
    return entry;
  }

  link(entry: Entry): void {
    entry.next = entry.owner ? this.partners : this.hub;
    if (entry.next) entry.next.previous = entry;
    if (entry.owner) this.partners = entry;
    else this.hub = entry;
    this.size++;
    if (this.crowd) {
      this.#index(entry);
    } else if (this.size > CROWDED) {
      this.crowd = new HashTable();
      for (let each = this.hub; each; each = each.next) this.#index(each);
      for (let each = this.partners; each; each = each.next) this.#index(each);
    }
  }

  unlink(entry: Entry): void {
    if (entry.next) entry.next.previous = entry.previous;
    if (entry.previous) entry.previous.next = entry.next;
    else if (entry.owner) this.partners = entry.next;
    else this.hub = entry.next;
    this.size--;
    this.crowd?.remove(entry);
  }

  #index(entry: Entry): void {
    entry.hash = hashRow(entry.row);
    this.crowd!.add(entry);
  }
}

export class Junction implements Operator {
  /** The hub's rows. Each partner counts its own. */
  size = 0;
  readonly #buckets = new HashTable<Bucket>();
  readonly #node: Node;
  readonly #hub: Delta;
  readonly #key: Slots;
  readonly #keySlots: Slots;

  constructor(node: Node, key: Slots) {
    this.#node = node;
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
      if (bucket.hash === term.hash && sameTerm(bucket.term, term)) return bucket;
    }
    const bucket = new Bucket(term.hash, term, undefined);
    this.#buckets.add(bucket);
    return bucket;
  }

  #bucketOfMany(row: Row, key: Slots): Bucket {
    const hash = hashSlots(row, key);
    for (let bucket = this.#buckets.first(hash); bucket; bucket = bucket.chain) {
      if (bucket.hash === hash && sameSlots(bucket.terms!, this.#keySlots, row, key)) return bucket;
    }
    const bucket = new Bucket(hash, undefined, pick(row, key));
    this.#buckets.add(bucket);
    return bucket;
  }

  /** Returns the row's entry, whose weight is 0 if it has now gone. */
  change(bucket: Bucket, owner: Partner | undefined, row: Row, weight: number): Entry {
    let entry = bucket.find(owner, row);
    if (!entry) {
      bucket.link((entry = new Entry(row, owner)));
      this.#node.network.held++;
    }
    if ((entry.weight += weight) === 0) {
      bucket.unlink(entry);
      this.#node.network.held--;
      if (bucket.size === 0) this.#buckets.remove(bucket);
    }
    return entry;
  }
}
