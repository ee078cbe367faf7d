import type { Row, Term } from '../../rdf/term.js';
import type { Delta } from '../delta.js';
import type { Node, Operator } from '../node.js';
import { RowMap, type Keyed } from '../row-map.js';
import { append, compareRows, type Slots } from '../row.js';

export interface LatchValue {
  readonly value: Term;
}

/** Keeps one rule's latched values, so that they outlive the network. */
export interface LatchMemory {
  recall(key: () => string, fresh: () => Term): LatchValue;
  forget(recalled: LatchValue): void;
}

export interface LatchSpec {
  /** The slots that tell rows apart, and that the output keeps. */
  readonly key: Slots;
  /** Whether each of several equal rows gets a value of its own, as random values need. */
  readonly eachCopy: boolean;
  /** Gives the value for a row that has just appeared. `whole` is the input row that it came from. */
  readonly acquire: (key: Row, copy: number, whole: Row) => LatchValue;
  readonly release: (acquired: LatchValue) => void;
}

interface State {
  count: number;
  shown: number;
  whole: Row | undefined;
  readonly latched: LatchValue[];
  touched: boolean;
}

const newState = (): State => ({ count: 0, shown: 0, whole: undefined, latched: [], touched: false });

/**
 * Gives each row one more slot, whose value is fixed when the row appears and stays until it goes. This makes NOW, RAND
 * and the like pure functions of a row.
 */
export class Latch implements Operator {
  readonly #input: Delta;
  readonly #spec: LatchSpec;
  readonly #states: RowMap<State>;

  constructor(input: Delta, spec: LatchSpec) {
    this.#input = input;
    this.#spec = spec;
    this.#states = new RowMap(spec.key.length);
  }

  get size(): number {
    return this.#states.size;
  }

  run(out: Node): void {
    const touched: Keyed<Row, State>[] = [];
    const { rows, weights, length } = this.#input;
    for (let index = 0; index < length; index++) {
      const entry = this.#states.entry(rows[index]!, this.#spec.key, newState);
      const state = entry.value;
      if (!state.touched) touched.push(entry);
      state.touched = true;
      state.count += weights[index]!;
      if (weights[index]! > 0) state.whole = rows[index];
    }
    // The order of a batch depends on how the memories were filled, and random values must not.
    if (this.#spec.eachCopy && touched.length > 1) touched.sort((a, b) => compareRows(a.key, b.key));
    for (const entry of touched) this.#settle(entry, out);
  }

  #settle(entry: Keyed<Row, State>, out: Node): void {
    const { eachCopy, acquire, release } = this.#spec;
    const { key, value: state } = entry;
    const { latched, count, shown } = state;
    const copies = eachCopy ? count : Math.min(count, 1);
    while (latched.length < copies) {
      latched.push(acquire(key, latched.length, state.whole!));
      if (eachCopy) out.push(append(key, latched.at(-1)!.value), 1);
    }
    if (!eachCopy && count !== shown) out.push(append(key, latched[0]!.value), count - shown);
    while (latched.length > copies) {
      const last = latched.pop()!;
      release(last);
      if (eachCopy) out.push(append(key, last.value), -1);
    }
    state.shown = count;
    state.whole = undefined;
    state.touched = false;
    if (count === 0) this.#states.remove(entry);
  }
}
