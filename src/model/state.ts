/**
 * One row of durable state. The part that owns a section gives meaning to its keys and values; the store
 * only keeps them, and writes all the changes of a commit or none.
 */
export interface StateRecord {
  readonly section: string;
  readonly key: string;
  readonly value: string;
}

/** The net change to one row since the last commit. A `value` of `undefined` deletes it. */
export interface StateChange {
  readonly section: string;
  readonly key: string;
  readonly value: string | undefined;
}

/** Yields a section's rows as of the last commit, in any order. Read one section to its end at a time. */
export type StateReader = (section: string) => Iterable<StateRecord>;

/** Anything that keeps rows of state. It reads them when it is made, and each commit takes its changes. */
export interface StatefulPart {
  /** Whether any row has changed since the last `takeChanges`. */
  readonly dirty: boolean;
  takeChanges(): StateChange[];
  /** All its rows, for a store that has lost changes while its disk failed. */
  snapshot(): Iterable<StateRecord>;
}

const isDirty = (part: StatefulPart) => part.dirty;

/** Several parts as one. */
export class StateGroup implements StatefulPart {
  readonly #parts: readonly StatefulPart[];

  constructor(parts: readonly StatefulPart[]) {
    this.#parts = parts;
  }

  get dirty(): boolean {
    return this.#parts.some(isDirty);
  }

  takeChanges(): StateChange[] {
    return this.#parts.flatMap((part) => part.takeChanges());
  }

  *snapshot(): Generator<StateRecord> {
    for (const part of this.#parts) yield* part.snapshot();
  }
}
