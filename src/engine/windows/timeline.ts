import type { UndoLog } from '../state/undo-log.js';

export interface Timed {
  readonly time: number;
  /** Serials are unique, and rise in the order of arrival. */
  readonly serial: number;
}

export const byTime = (a: Timed, b: Timed): number => a.time - b.time || a.serial - b.serial;

const takeOut = <Item extends Timed>(timeline: Timeline<Item>, item: Item) => timeline.remove(item);
const putBack = <Item extends Timed>(timeline: Timeline<Item>, item: Item) => timeline.add(item);

/** A queue in order of time. Adding at the end and taking from the front, the usual case, take constant time. */
export class Timeline<Item extends Timed> {
  #items: (Item | undefined)[] = [];
  #head = 0;
  readonly #undoLog: UndoLog;

  constructor(undoLog: UndoLog) {
    this.#undoLog = undoLog;
  }

  get size(): number {
    return this.#items.length - this.#head;
  }

  get first(): Item | undefined {
    return this.size > 0 ? this.#items[this.#head] : undefined;
  }

  get last(): Item | undefined {
    return this.size > 0 ? this.#items[this.#items.length - 1] : undefined;
  }

  all(): Item[] {
    return this.#items.slice(this.#head) as Item[];
  }

  add(item: Item): void {
    const { last } = this;
    if (!last || byTime(last, item) < 0) {
      this.#items.push(item);
    } else {
      const index = this.#indexFor(item);
      if (index === this.#head && index > 0) this.#items[--this.#head] = item;
      else this.#items.splice(index, 0, item);
    }
    this.#undoLog.record(takeOut, this, item);
  }

  remove(item: Item): void {
    if (item === this.first) this.#items[this.#head++] = undefined;
    else this.#items.splice(this.#indexFor(item), 1);
    this.#undoLog.record(putBack, this, item);
  }

  /** Frees the room at the front. Call it only between ticks, because undoing a tick puts items back there. */
  compact(): void {
    if (this.#head < 64 || this.#head < this.size) return;
    this.#items = this.#items.slice(this.#head);
    this.#head = 0;
  }

  #indexFor(item: Item): number {
    let [low, high] = [this.#head, this.#items.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (byTime(this.#items[middle]!, item) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
