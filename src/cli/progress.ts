const WIDTH = 30;
const REDRAW_AFTER = 100;

/** A bar on stderr, if that is a terminal, once the work has lasted long enough to need one. */
export class ProgressBar {
  readonly #total: number;
  readonly #done: number[] = [];
  #drawnAt = performance.now();
  #visible = false;

  constructor(total: number) {
    this.#total = total;
  }

  /** Gives the function by which one part of the work says how much of it is done. */
  part(): ((done: number) => void) | undefined {
    if (!process.stderr.isTTY || this.#total === 0) return undefined;
    const index = this.#done.push(0) - 1;
    return (done) => {
      this.#done[index] = done;
      if (performance.now() - this.#drawnAt >= REDRAW_AFTER) this.#draw();
    };
  }

  /** Call it before anything else is written to the terminal. */
  clear(): void {
    if (this.#visible) process.stderr.write('\r\x1b[K');
    this.#visible = false;
  }

  #draw(): void {
    const share = Math.min(1, this.#done.reduce((sum, done) => sum + done) / this.#total);
    process.stderr.write(
      `\r[${'#'.repeat(Math.round(share * WIDTH)).padEnd(WIDTH, '.')}] ${Math.floor(share * 100)}%`,
    );
    this.#drawnAt = performance.now();
    this.#visible = true;
  }
}
