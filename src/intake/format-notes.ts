import type { Notes } from '../formats/format.js';
import type { StatefulPart, StateReader } from '../model/state.js';
import { keyOf, StoredMap } from '../store/stored-map.js';
import type { IntakePlan } from './plan.js';

/** A device has a note on each of a few subjects. */
const NOTES_FOR_A_DEVICE = 4;

/** Stores what formats have learnt about devices, by source. Past `limits.devices`, the notes that exist are kept. */
export class FormatNotes {
  readonly #stored: StoredMap<unknown>;
  #most = 0;
  #longestKey = 0;

  constructor(stored: StateReader) {
    this.#stored = new StoredMap('intake.notes', stored);
  }

  get state(): StatefulPart {
    return this.#stored;
  }

  /** Forgets the notes of sources that are gone. */
  reconfigure({ sources, limits }: IntakePlan): void {
    this.#most = limits.devices * NOTES_FOR_A_DEVICE;
    this.#longestKey = limits.name * 3;
    for (const [key] of this.#stored.entries())
      if (!sources.has((JSON.parse(key) as [string])[0])) this.#stored.delete(key);
  }

  of(source: string): Notes {
    const isTooLong = (subject: string) => subject.length > this.#longestKey;
    return {
      get: (subject) => (isTooLong(subject) ? undefined : this.#stored.get(keyOf(source, subject))),
      set: (subject, note) => {
        if (isTooLong(subject)) return;
        const key = keyOf(source, subject);
        if (this.#stored.size < this.#most || this.#stored.get(key) !== undefined)
          this.#stored.set(key, note);
      },
    };
  }
}
