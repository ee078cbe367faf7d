/** What a junction's memory is made of: a bucket for each key, and in it an entry for each row. */
import type { Row, Term } from '../rdf/term.js';
import { HashTable } from './hash-table.js';
import { EMPTY_ROW, hashRow, sameRow } from './row.js';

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
    public row: Row,
    /** `undefined` for a row of the hub. */
    public owner: Partner | undefined,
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
    public hash: number,
    public key: Term | Row,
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

const MOST_SPARES = 4096;

/**
 * Entries and buckets that have left a memory, for the next to come. A stream takes one row out for each that it puts
 * in, and a row lives long enough to be copied by the collector. One that is used again is old already, and in the cache.
 */
export class Spares {
  #entries: Entry | undefined = undefined;
  #buckets: Bucket | undefined = undefined;
  #count = 0;

  entry(row: Row, owner: Partner | undefined): Entry {
    const entry = this.#entries;
    if (!entry) return new Entry(row, owner);
    this.#entries = entry.next;
    this.#count--;
    entry.row = row;
    entry.owner = owner;
    return entry;
  }

  bucket(hash: number, key: Term | Row): Bucket {
    const bucket = this.#buckets;
    if (!bucket) return new Bucket(hash, key);
    this.#buckets = bucket.chain;
    this.#count--;
    bucket.hash = hash;
    bucket.key = key;
    return bucket;
  }

  /** Its weight is 0. Its counts can still be read, until the next call of `entry`. */
  returnEntry(entry: Entry): void {
    entry.row = EMPTY_ROW;
    entry.previous = entry.next = undefined;
    if (this.#count === MOST_SPARES) return;
    entry.next = this.#entries;
    this.#entries = entry;
    this.#count++;
  }

  /** It is empty, and in no table. */
  returnBucket(bucket: Bucket): void {
    bucket.key = EMPTY_ROW;
    bucket.crowd = undefined;
    if (this.#count === MOST_SPARES) return;
    bucket.chain = this.#buckets;
    this.#buckets = bucket;
    this.#count++;
  }
}
