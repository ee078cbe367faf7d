import type { LatestReading } from '../engine/contract.js';
import type { Reading, Value } from '../model/reading.js';
import type { StatefulPart, StateReader } from '../model/state.js';
import { keyOf, StoredMap } from '../store/stored-map.js';

/** Tells a retained value that has changed since the gateway last saw its series from one that has not. */
export class RetainedValues {
  /** The values of the series that the rules have never had. */
  readonly #unused: StoredMap<Value>;

  constructor(stored: StateReader) {
    this.#unused = new StoredMap('intake.retained', stored);
  }

  get state(): StatefulPart {
    return this.#unused;
  }

  /** The first value of a series is no change. It is remembered, unless `most` are already. */
  hasChanged({ device, property, value }: Reading, latest: LatestReading | undefined, most: number): boolean {
    const key = keyOf(device, property);
    const before = latest?.value ?? this.#unused.get(key);
    const changed = before !== undefined && before !== value;
    if (latest || changed) this.#unused.delete(key);
    else if (before === undefined && this.#unused.size < most) this.#unused.set(key, value);
    return changed;
  }
}
