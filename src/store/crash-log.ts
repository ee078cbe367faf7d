/**
 * Finds out what crashes the gateway. Before risky work it writes the work's name to a small file, and afterwards it
 * takes the name out again. A name that the next start finds there was in hand when the process died.
 *
 * The file is never flushed, and counts only until the machine is booted again, so a power cut blames nothing.
 */
import { closeSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';

/** The file is always written at this length, so that it need not be truncated. */
const FILE_BYTES = 1024;
const MOST_REMEMBERED = 16;

interface Stored {
  readonly boot: string;
  readonly inHand?: string | undefined;
  readonly crashes: [work: string, count: number][];
}

export class CrashLog {
  /** Whether the last run ended without a stop, and not by a power cut. */
  readonly afterCrash: boolean;
  readonly #folder: string;
  readonly #boot = attempt(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()) ?? '';
  readonly #crashes = new Map<string, number>();
  #descriptor: number | undefined;

  /** The caller must hold the folder's lock. */
  constructor(folder: string) {
    this.#folder = folder;
    this.afterCrash =
      attempt(() => {
        const { boot, inHand, crashes } = JSON.parse(readFileSync(this.#path, 'utf8')) as Stored;
        if (boot !== this.#boot) return false;
        for (const [work, count] of crashes.slice(1 - MOST_REMEMBERED)) this.#crashes.set(work, count);
        if (inHand !== undefined) this.#crashes.set(inHand, this.crashes(inHand) + 1);
        return true;
      }) ?? false;
    this.#descriptor = attempt(() => openSync(this.#path, 'w'));
    this.#write(undefined);
  }

  /** Whether no work has crashed the gateway. */
  get isEmpty(): boolean {
    return this.#crashes.size === 0;
  }

  /** How often this work has crashed the gateway since it last came to its end. */
  crashes(work: string): number {
    return this.#crashes.get(work) ?? 0;
  }

  /** `work` is a short name. */
  begin(work: string): void {
    this.#write(work);
  }

  end(work: string): void {
    this.#crashes.delete(work);
    this.#write(undefined);
  }

  /** Keeps a message for its owner to look at, in the place of the last one. Gives the file, unless the disk refuses. */
  setAside(payload: Buffer | string): string | undefined {
    const path = join(this.#folder, 'set-aside.message');
    return attempt(() => (writeFileSync(path, payload, { mode: 0o600 }), path));
  }

  /** Notes a clean stop, which forgives all crashes. */
  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
    attempt(() => rmSync(this.#path));
  }

  get #path(): string {
    return join(this.#folder, 'running.json');
  }

  #write(inHand: string | undefined): void {
    const descriptor = this.#descriptor;
    const stored: Stored = { boot: this.#boot, inHand, crashes: [...this.#crashes] };
    if (descriptor !== undefined)
      attempt(() => writeSync(descriptor, JSON.stringify(stored).padEnd(FILE_BYTES), 0));
  }
}

/** The gateway must run on a full or read-only disk too. The store reports such a disk. */
function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
