/** Lets a send wait for a connection's first try, so that a start is not reported as a failure. */
export class FirstContact {
  #made!: () => void;
  readonly #settled = new Promise<void>((resolve) => (this.#made = resolve));

  /** The first try has succeeded or failed. */
  made(): void {
    this.#made();
  }

  async wait(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', this.#made);
    await this.#settled;
    signal.throwIfAborted();
  }
}
