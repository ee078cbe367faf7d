export interface Heaped {
  /** The item's index in its heap, or −1 while it is in none. */
  position: number;
}

/** A binary heap whose items can be moved and removed, since a timer may be set again at every reading. */
export class Heap<Item extends Heaped> {
  readonly #items: Item[] = [];
  readonly #before: (a: Item, b: Item) => boolean;

  constructor(before: (a: Item, b: Item) => boolean) {
    this.#before = before;
  }

  get size(): number {
    return this.#items.length;
  }

  get first(): Item | undefined {
    return this.#items.length > 0 ? this.#items[0] : undefined;
  }

  /** Gives the items in no particular order. */
  all(): Item[] {
    return [...this.#items];
  }

  /** Adds the item, or moves it to where it now belongs. */
  place(item: Item): void {
    const items = this.#items;
    let position = item.position < 0 ? items.push(item) - 1 : item.position;
    while (position > 0 && this.#before(item, items[(position - 1) >> 1]!)) {
      position = this.#move((position - 1) >> 1, position);
    }
    for (let child = position * 2 + 1; child < items.length; child = position * 2 + 1) {
      if (child + 1 < items.length && this.#before(items[child + 1]!, items[child]!)) child++;
      if (!this.#before(items[child]!, item)) break;
      position = this.#move(child, position);
    }
    items[position] = item;
    item.position = position;
  }

  remove(item: Item): void {
    if (item.position < 0) return;
    const last = this.#items.pop()!;
    if (last !== item) {
      last.position = item.position;
      this.place(last);
    }
    item.position = -1;
  }

  #move(from: number, to: number): number {
    const item = (this.#items[to] = this.#items[from]!);
    item.position = to;
    return from;
  }
}
