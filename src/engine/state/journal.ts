import { recycled } from '../../rete/delta.js';

type Inverse = (first: unknown, second: unknown) => void;

/**
 * What it takes to undo the present tick. Every change to the engine's state records its inverse here. The network
 * records none: it is a function of that state, and is built again if a tick is undone.
 */
export class Journal {
  /** Each inverse, and then its two arguments. */
  #cells: unknown[] = [];
  #length = 0;
  #undoing = false;

  /** A change that every event makes passes its arguments, to spare a closure. */
  record<First, Second>(
    inverse: (first: First, second: Second) => void,
    first?: First,
    second?: Second,
  ): void {
    if (this.#undoing) return;
    const cells = this.#cells;
    cells[this.#length++] = inverse;
    cells[this.#length++] = first;
    cells[this.#length++] = second;
  }

  keep(): void {
    this.#cells = recycled(this.#cells, this.#length);
    this.#length = 0;
  }

  undo(): void {
    const cells = this.#cells;
    this.#undoing = true;
    for (let at = this.#length - 3; at >= 0; at -= 3) (cells[at] as Inverse)(cells[at + 1], cells[at + 2]);
    this.#undoing = false;
    this.keep();
  }
}
