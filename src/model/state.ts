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
