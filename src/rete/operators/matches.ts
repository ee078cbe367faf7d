import type { Row } from '../../rdf/term.js';
import type { Node, Operator } from '../node.js';
import { RowMap, type Keyed } from '../row-map.js';
import { EMPTY_ROW, slotsUpTo, type Slots } from '../row.js';

interface State {
  count: number;
  /** Its count when the rule last acted. */
  acted: number;
  /** The last input row that gave it, which still has the variables that the match leaves out. */
  witness: Row;
  touched: boolean;
  dormant: boolean;
}

/** Its key is the slots that tell matches apart. */
export type Match = Keyed<Row, State>;

const newState = (): State => ({ count: 0, acted: 0, witness: EMPTY_ROW, touched: false, dormant: false });

export interface MatchesSpec {
  readonly key: Slots;
  /** Whether equal rows are so many matches, as under LIMIT, or one. */
  readonly counted: boolean;
  /**
   * Whether a match that goes is forgotten at once, so that it is new if it comes back, as for an update rule.
   * A query compares with its last report instead.
   */
  readonly forgetful: boolean;
  /** Called when a batch has left something to `take`. */
  readonly onChange: () => void;
}

export interface MatchChanges {
  readonly appeared: Match[];
  readonly gone: Match[];
}

/** The end of a rule's network: the matches that it has, and those on which it has acted. */
export class Matches implements Operator {
  readonly #node: Node;
  readonly #spec: MatchesSpec;
  readonly #matches: RowMap<State>;
  #touched: Match[] = [];

  constructor(node: Node, spec: MatchesSpec) {
    this.#node = node;
    this.#spec = spec;
    this.#matches = new RowMap(spec.key.length);
  }

  get size(): number {
    return this.#matches.size;
  }

  run(): void {
    const { key, forgetful, onChange } = this.#spec;
    const { rows, weights, length } = this.#node.inputs[0]!.out;
    const before = this.#matches.size;
    for (let index = 0; index < length; index++) {
      const match = this.#matches.entry(rows[index]!, key, newState);
      match.value.count += weights[index]!;
      if (weights[index]! > 0) match.value.witness = rows[index]!;
      this.#touch(match);
    }
    this.#node.network.held += this.#matches.size - before;

    let kept = 0;
    for (const match of this.#touched) {
      const state = match.value;
      if (forgetful) state.acted = Math.min(state.acted, this.#level(state));
      if (state.acted === this.#level(state)) this.#settle(match);
      else this.#touched[kept++] = match;
    }
    if (kept < this.#touched.length) this.#touched.length = kept;
    if (kept > 0) onChange();
  }

  /** Whether `take` has anything. */
  get changed(): boolean {
    return this.#touched.length > 0;
  }

  /** What has changed since the last call, in no fixed order. */
  take(): MatchChanges {
    const changes: MatchChanges = { appeared: [], gone: [] };
    for (let match = this.#touched.pop(); match; match = this.#touched.pop()) {
      const state = match.value;
      const level = this.#level(state);
      for (; state.acted < level; state.acted++) changes.appeared.push(match);
      for (; state.acted > level; state.acted--) changes.gone.push(match);
      this.#settle(match);
    }
    return changes;
  }

  /** A witness of each present match, in no order: once if `distinct`, else once for each row that gives it. */
  rows(distinct: boolean): Row[] {
    const rows: Row[] = [];
    for (const { value } of this.#matches) {
      for (let copies = distinct ? Math.min(value.count, 1) : value.count; copies > 0; copies--)
        rows.push(value.witness);
    }
    return rows;
  }

  /** The matches that `take` would give, whose `acted` is all that a rebuilt network cannot know. */
  pending(): readonly Match[] {
    return this.#touched;
  }

  /** Puts back what `pending` said of a match. */
  restore(key: Row, witness: Row, acted: number): void {
    const before = this.#matches.size;
    const match = this.#matches.entry(key, slotsUpTo(key.length), newState);
    this.#node.network.held += this.#matches.size - before;
    if (match.value.count === 0) match.value.witness = witness;
    match.value.acted = acted;
    this.#touch(match);
  }

  /** Sets the new matches aside until `wake`. */
  holdBack(): void {
    for (const match of this.take().appeared) match.value.dormant = true;
  }

  wake(): void {
    for (const match of this.#matches) {
      if (!match.value.dormant) continue;
      match.value.dormant = false;
      match.value.acted = 0;
      this.#touch(match);
    }
    if (this.changed) this.#spec.onChange();
  }

  #level({ count }: State): number {
    return this.#spec.counted ? count : Math.min(count, 1);
  }

  #touch(match: Match): void {
    if (!match.value.touched) this.#touched.push(match);
    match.value.touched = true;
  }

  #settle(match: Match): void {
    match.value.touched = false;
    if (match.value.count > 0) return;
    this.#matches.remove(match);
    this.#node.network.held--;
  }
}
