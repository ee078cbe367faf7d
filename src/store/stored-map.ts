import type { DerivedEvent } from '../model/derived-event.js';
import type { StateChange, StateReader, StateRecord } from '../model/state.js';

/** A map of JSON values that is one section of the stored state. */
export class StoredMap<Entry> {
  readonly #section: string;
  readonly #entries = new Map<string, Entry>();
  readonly #changed = new Set<string>();

  constructor(section: string, read: StateReader) {
    this.#section = section;
    for (const { key, value } of read(section)) this.#entries.set(key, JSON.parse(value) as Entry);
  }

  get size(): number {
    return this.#entries.size;
  }

  get dirty(): boolean {
    return this.#changed.size > 0;
  }

  get(key: string): Entry | undefined {
    return this.#entries.get(key);
  }

  set(key: string, entry: Entry): void {
    this.#entries.set(key, entry);
    this.#changed.add(key);
  }

  delete(key: string): boolean {
    const had = this.#entries.delete(key);
    if (had) this.#changed.add(key);
    return had;
  }

  /** A copy, so that the caller may change the ledger as it goes. */
  entries(): [string, Entry][] {
    return [...this.#entries];
  }

  values(): Entry[] {
    return [...this.#entries.values()];
  }

  takeChanges(): StateChange[] {
    const changes = [...this.#changed].map((key) => {
      const entry = this.#entries.get(key);
      return { section: this.#section, key, value: entry === undefined ? undefined : JSON.stringify(entry) };
    });
    this.#changed.clear();
    return changes;
  }

  *snapshot(): Generator<StateRecord> {
    for (const [key, entry] of this.#entries)
      yield { section: this.#section, key, value: JSON.stringify(entry) };
  }
}

export const keyOf = (...parts: (string | number | undefined)[]) => JSON.stringify(parts);

/** Events may come from several gateways, which can each have a device of one name. */
export const alertKey = ({ rule, gateway, device }: DerivedEvent) => keyOf(rule, gateway, device);
