/** Sources' CSV headers. A board prints its own once, and not every board is reset when the gateway starts. */
import type { StateChange, StateReader, StateRecord } from '../model/state.js';

const section = 'intake.headers';

export class Headers {
  /** As JSON, by source. */
  readonly #headers = new Map<string, string>();
  readonly #changed = new Set<string>();

  constructor(stored: StateReader) {
    for (const { key, value } of stored(section)) this.#headers.set(key, value);
  }

  get(source: string): string[] | undefined {
    const stored = this.#headers.get(source);
    return stored === undefined ? undefined : (JSON.parse(stored) as string[]);
  }

  set(source: string, header: readonly string[] | undefined): void {
    const value = header && JSON.stringify(header);
    if (value === this.#headers.get(source)) return;
    if (value === undefined) this.#headers.delete(source);
    else this.#headers.set(source, value);
    this.#changed.add(source);
  }

  keepOnly(sources: { has(source: string): boolean }): void {
    for (const source of this.#headers.keys()) if (!sources.has(source)) this.set(source, undefined);
  }

  get dirty(): boolean {
    return this.#changed.size > 0;
  }

  takeChanges(): StateChange[] {
    const changes = Array.from(this.#changed, (key) => ({ section, key, value: this.#headers.get(key) }));
    this.#changed.clear();
    return changes;
  }

  snapshot(): StateRecord[] {
    return Array.from(this.#headers, ([key, value]) => ({ section, key, value }));
  }
}
