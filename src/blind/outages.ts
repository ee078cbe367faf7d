import type { Clock } from '../model/clock.js';
import { readableDuration } from '../model/duration.js';
import type { StatefulPart, StateReader } from '../model/state.js';
import { StoredMap } from '../store/stored-map.js';

/** A source that fails this often within `FLAPPING_SPAN` must stay up for `STEADY` before its fault is cleared. */
const FLAPPING_FAILURES = 5;
const FLAPPING_SPAN = 120_000;
const STEADY = 30_000;

export type OutageReport = (kind: 'fault' | 'cleared', source: string, message: string) => void;

/** Gives each outage of a source one `fault` and one `cleared`, however often the gateway restarts during it. */
export class Outages {
  readonly #clock: Clock;
  readonly #now: () => number;
  readonly #report: OutageReport;
  /** When each open fault began. */
  readonly #open: StoredMap<number>;
  readonly #recentFailures = new Map<string, number[]>();
  readonly #cancelClearing = new Map<string, () => void>();

  constructor(stored: StateReader, clock: Clock, now: () => number, report: OutageReport) {
    this.#clock = clock;
    this.#now = now;
    this.#report = report;
    this.#open = new StoredMap('gateway.outages', stored);
  }

  get state(): StatefulPart {
    return this.#open;
  }

  /** Whether the source has an open fault. */
  has(source: string): boolean {
    return this.#open.get(source) !== undefined;
  }

  /** The sources that have an open fault. */
  sources(): string[] {
    return this.#open.entries().map(([source]) => source);
  }

  down(source: string, cause: string | undefined): void {
    if (this.has(source) && !this.#cancelClearing.has(source)) return;
    const earlier = this.#recentFailures.get(source) ?? [];
    this.#recentFailures.set(source, [...earlier, this.#clock.monotonic()].slice(-FLAPPING_FAILURES));
    this.#keepOpen(source);
    if (this.has(source)) return;
    this.#open.set(source, this.#now());
    this.#report('fault', source, `source "${source}" is down${cause ? `: ${cause}` : ''}`);
  }

  up(source: string): void {
    const since = this.#open.get(source);
    if (since === undefined || this.#cancelClearing.has(source)) return;
    const lasted = readableDuration(Math.round(Math.max(0, this.#now() - since) / 1000) * 1000);
    const clear = () => this.#clear(source, `source "${source}" is up again after ${lasted}`);
    const oldest = this.#recentFailures.get(source)?.at(-FLAPPING_FAILURES) ?? -Infinity;
    if (this.#clock.monotonic() - oldest > FLAPPING_SPAN) clear();
    else this.#cancelClearing.set(source, this.#clock.after(STEADY, clear));
  }

  /** Ends the fault of a source that is gone from the configuration. */
  forget(source: string): void {
    this.#clear(source, `source "${source}" is no longer configured`);
  }

  /** Moves the stored times by the amount by which the clock was stepped. */
  shift(by: number): void {
    this.#open.update((since) => since + by);
  }

  stop(): void {
    for (const source of this.#cancelClearing.keys()) this.#keepOpen(source);
  }

  #keepOpen(source: string): void {
    this.#cancelClearing.get(source)?.();
    this.#cancelClearing.delete(source);
  }

  #clear(source: string, message: string): void {
    this.#keepOpen(source);
    this.#open.delete(source);
    this.#report('cleared', source, message);
  }
}
