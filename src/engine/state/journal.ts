/**
 * What it takes to undo the present tick. Every change to the engine's state records its inverse here. The network
 * records none: it is a function of that state, and is built again if a tick is undone.
 */
export class Journal {
  readonly #inverses: (() => void)[] = [];
  #undoing = false;

  record(inverse: () => void): void {
    if (!this.#undoing) this.#inverses.push(inverse);
  }

  keep(): void {
    // Popping keeps the array's room, which setting its length to 0 would give up after every tick.
    while (this.#inverses.length > 0) this.#inverses.pop();
  }

  undo(): void {
    this.#undoing = true;
    for (let inverse = this.#inverses.pop(); inverse; inverse = this.#inverses.pop()) inverse();
    this.#undoing = false;
  }
}
