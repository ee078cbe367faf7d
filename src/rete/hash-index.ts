/** Spreads a hash over the high bits, which choose its place. */
const GOLDEN = 0x9e3779b1 | 0;
const FEWEST_BITS = 3;

/**
 * Maps hashes to positive numbers, by linear probing. A search that finds nothing usually reads one cache line, and
 * never the data that the numbers stand for.
 */
export class HashIndex {
  /** Each place is a hash followed by its number. The number is 0 in a vacant place. */
  #places = new Int32Array(2 << FEWEST_BITS);
  #bits = FEWEST_BITS;
  #size = 0;
  #cursor = 0;

  /** Gives a number that has this hash, or 0 if there is none. `next` gives the others. */
  first(hash: number): number {
    this.#cursor = this.#home(hash);
    return this.next(hash);
  }

  next(hash: number): number {
    const places = this.#places;
    const mask = places.length - 1;
    for (let at = this.#cursor; places[at + 1] !== 0; at = (at + 2) & mask) {
      if (places[at] !== hash) continue;
      this.#cursor = (at + 2) & mask;
      return places[at + 1]!;
    }
    return 0;
  }

  add(hash: number, number: number): void {
    if (++this.#size * 4 > this.#places.length) this.#resize(this.#bits + 1);
    this.#put(hash, number);
  }

  /** Removes a number, which must be present. Later ones move up, so that no search stops at the gap. */
  remove(hash: number, number: number): void {
    const places = this.#places;
    const mask = places.length - 1;
    let hole = this.#home(hash);
    while (places[hole + 1] !== number) hole = (hole + 2) & mask;
    for (let at = (hole + 2) & mask; places[at + 1] !== 0; at = (at + 2) & mask) {
      if (((at - this.#home(places[at]!)) & mask) < ((at - hole) & mask)) continue;
      places[hole] = places[at]!;
      places[hole + 1] = places[at + 1]!;
      hole = at;
    }
    places[hole + 1] = 0;
    this.#size--;
  }

  /** `visit` must not change the index. */
  forEach(visit: (hash: number, number: number) => void): void {
    visitAll(this.#places, visit);
  }

  #home(hash: number): number {
    return (Math.imul(hash, GOLDEN) >>> (32 - this.#bits)) << 1;
  }

  #put(hash: number, number: number): void {
    const places = this.#places;
    let at = this.#home(hash);
    while (places[at + 1] !== 0) at = (at + 2) & (places.length - 1);
    places[at] = hash;
    places[at + 1] = number;
  }

  #resize(bits: number): void {
    const old = this.#places;
    this.#bits = bits;
    this.#places = new Int32Array(2 << bits);
    visitAll(old, (hash, number) => this.#put(hash, number));
  }
}

function visitAll(places: Int32Array, visit: (hash: number, number: number) => void): void {
  for (let at = 0; at < places.length; at += 2) if (places[at + 1] !== 0) visit(places[at]!, places[at + 1]!);
}
