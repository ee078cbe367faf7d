type Inverse = (first: unknown, second: unknown) => void;

/** Room for so many is kept from tick to tick. */
const MOST_CELLS = 32_768;

/**
 * What it takes to undo the present tick. Every change to the engine's state records its inverse here. The network
 * records none: it is a function of that state, and is built again if a tick is undone.
 */
export class UndoLog {
  /** Called when nothing that has happened can be undone any more. */
  onKept = () => {};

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
    // An inverse may hold on to all that a reload has replaced, so not even a few are left to be overwritten.
    const cells = this.#cells;
    while (this.#length > 0) cells[--this.#length] = undefined;
    if (cells.length > MOST_CELLS) this.#cells = [];
    this.onKept();
  }

  undo(): void {
    const cells = this.#cells;
    this.#undoing = true;
    for (let at = this.#length - 3; at >= 0; at -= 3) (cells[at] as Inverse)(cells[at + 1], cells[at + 2]);
    this.#undoing = false;
    this.keep();
  }
}
