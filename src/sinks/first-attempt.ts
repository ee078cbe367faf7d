/** Lets a send wait for the first attempt to connect, so that a start is not reported as a failure. */
export class FirstAttempt {
  #resolve!: () => void;
  readonly #settled = new Promise<void>((resolve) => (this.#resolve = resolve));

  /** Call it when an attempt has succeeded or failed. */
  ended(): void {
    this.#resolve();
  }

  async wait(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', this.#resolve);
    await this.#settled;
    signal.throwIfAborted();
  }
}
