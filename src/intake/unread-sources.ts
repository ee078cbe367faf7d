/** Raises a fault for a source that keeps receiving input and gives no reading for `grace`, and clears it at the next reading. */
import { excerpt } from '../formats/text.js';
import { formatDuration } from '../model/duration.js';
import type { StateReader } from '../model/state.js';
import { StoredMap } from '../store/stored-map.js';
import type { Receiver } from './contract.js';

/** Input that all comes within this share of `grace` is one burst, such as a board's banner. */
const BURST = 1 / 30;
/** A board that wakes seldom may print a banner before its reading, so the reading gets this share of `grace` to come. */
const PATIENCE = 1 / 5;

interface Unread {
  since: number;
  due: number;
  cause: string;
  sample: () => string;
}

export class UnreadSources {
  /** When each open fault was raised. */
  readonly state: StoredMap<number>;
  readonly #receiver: Receiver;
  readonly #unread = new Map<string, Unread>();
  grace = Infinity;

  constructor(stored: StateReader, receiver: Receiver) {
    this.state = new StoredMap('intake.unread', stored);
    this.#receiver = receiver;
  }

  /** When `advance` must next be called. */
  get due(): number {
    let first = Infinity;
    for (const { due } of this.#unread.values()) first = Math.min(first, due);
    return first;
  }

  /** Notes input that gave no reading. `sample` gives its text, without secrets. */
  unread(source: string, now: number, cause: string, sample: () => string): void {
    if (this.state.get(source) !== undefined) return;
    const { since = now, due = Infinity } = this.#unread.get(source) ?? {};
    const goesOn = now - since >= this.grace * BURST;
    const earliest = goesOn ? Math.max(since + this.grace, now + Math.ceil(this.grace * PATIENCE)) : Infinity;
    this.#unread.set(source, { since, due: Math.min(due, earliest), cause, sample });
  }

  read(source: string, now: number): void {
    this.restart(source);
    this.#clear(source, `source "${source}" gives readings again`, now);
  }

  /** Starts the wait again, as when a port is opened or closed. An open fault stays. */
  restart(source: string): void {
    this.#unread.delete(source);
  }

  advance(now: number): void {
    for (const [source, { since, due, cause, sample }] of this.#unread) {
      if (due > now) continue;
      this.#unread.delete(source);
      this.state.set(source, now);
      const lasted = formatDuration(Math.round((now - since) / 1000) * 1000);
      const message =
        `source "${source}" receives input, but has given no reading for ${lasted}. It sent ${excerpt(sample(), 120)}: ` +
        `${this.#receiver.redact(cause)}. Check the device and the source's \`format\`.`;
      this.#receiver.notify('fault', message, now, { source, reason: 'unread' });
    }
  }

  /** Ends the faults of sources that are gone from the configuration. */
  keepOnly(isKept: (source: string) => boolean, now: number): void {
    for (const source of this.#unread.keys()) if (!isKept(source)) this.restart(source);
    for (const [source] of this.state.entries())
      if (!isKept(source)) this.#clear(source, `source "${source}" is no longer configured`, now);
  }

  /** Moves the times by the amount by which the clock was stepped. */
  shift(by: number): void {
    for (const unread of this.#unread.values())
      [unread.since, unread.due] = [unread.since + by, unread.due + by];
  }

  #clear(source: string, message: string, now: number): void {
    if (this.state.delete(source))
      this.#receiver.notify('cleared', message, now, { source, reason: 'unread' });
  }
}
