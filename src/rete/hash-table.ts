/**
 * A hash table for rows and terms. V8's `Map` would need a string for each row. It also slows a hundredfold when one
 * key is set and deleted over and over in a large map, which is just what a stream does.
 */

/** An item links itself into at most one table, so that adding it allocates nothing. */
export interface Chained<Item> {
  readonly hash: number;
  chain: Item | undefined;
}

/** The array is written out, since many tables are short-lived and `fill` is a slow call. */
const smallest = () => [
  undefined,
  undefined,
  undefined,
  undefined,
  undefined,
  undefined,
  undefined,
  undefined,
];

export class HashTable<Item extends Chained<Item>> {
  #heads: (Item | undefined)[] = smallest();
  #size = 0;

  get size(): number {
    return this.#size;
  }

  /** Gives the head of the chain that holds all items with this hash. The caller walks it and compares. */
  first(hash: number): Item | undefined {
    return this.#heads[hash & (this.#heads.length - 1)];
  }

  add(item: Item): void {
    if (++this.#size > this.#heads.length) this.#resize(this.#heads.length * 4);
    const index = item.hash & (this.#heads.length - 1);
    item.chain = this.#heads[index];
    this.#heads[index] = item;
  }

  /** The item must be in this table. */
  remove(item: Item): void {
    const index = item.hash & (this.#heads.length - 1);
    let before = this.#heads[index]!;
    if (before === item) {
      this.#heads[index] = item.chain;
    } else {
      while (before.chain !== item) before = before.chain!;
      before.chain = item.chain;
    }
    item.chain = undefined;
    if (--this.#size * 32 < this.#heads.length && this.#heads.length > 32)
      this.#resize(this.#heads.length / 4);
  }

  /** The table must not change during the iteration. */
  *[Symbol.iterator](): Iterator<Item> {
    for (let item of this.#heads) for (; item; item = item.chain) yield item;
  }

  #resize(length: number): void {
    const heads = new Array<Item | undefined>(length).fill(undefined);
    for (let item of this.#heads) {
      while (item) {
        const next: Item | undefined = item.chain;
        item.chain = heads[item.hash & (length - 1)];
        heads[item.hash & (length - 1)] = item;
        item = next;
      }
    }
    this.#heads = heads;
  }
}
