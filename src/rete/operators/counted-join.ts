/**
 * OPTIONAL, MINUS and EXISTS are one operator: it counts the right rows that match each left row, and changes its
 * output when a count crosses zero. The right input is the junction's shared input.
 */
import { FALSE, TRUE, type Row, type Term } from '../../rdf/term.js';
import type { Delta } from '../delta.js';
import type { Entry, JoinMemory, Partner, InputTable } from '../memory.js';
import type { Node, Operator } from '../node.js';
import { append, pick, slotsUpTo, type Slots } from '../row.js';
import type { JoinWiring } from './join.js';
import { Merger } from './pairing.js';

/**
 * `optional` gives merged rows, and left rows with no match. `matched` and `unmatched` give those left rows as they
 * are. `marked` gives every left row, with one more slot that says whether it has a match.
 */
export type CountedJoinMode = 'optional' | 'matched' | 'unmatched' | 'marked';

export interface Conditions {
  /** Tests a left row alone. A row that fails can match nothing, and so is not stored. */
  readonly guard?: (left: Row) => boolean;
  /** Tests the row that two compatible rows merge into. */
  readonly test?: (merged: Row) => boolean;
}

export interface CountedJoinSettings extends Conditions {
  readonly mode: CountedJoinMode;
  /** How many slots a left row has. */
  readonly width: number;
}

export class CountedJoin implements Operator, Partner {
  readonly #node: Node;
  readonly #input: Delta;
  readonly #memory: JoinMemory;
  readonly #table: InputTable;
  readonly #mode: CountedJoinMode;
  readonly #guard: Conditions['guard'];
  readonly #test: Conditions['test'];
  /** The mergers are `undefined` if equal keys alone make a match. */
  readonly #ofLeftRow: Merger | undefined;
  readonly #ofSharedRow: Merger | undefined;
  /** Makes a left row with no match into a merged one. */
  readonly #padding: Slots;
  /** An entry's cells hold its row, its count of matching right rows, and 1 or 0 for whether it is shown as matched. */
  readonly #rowCells: Slots;
  readonly #matches: number;
  readonly #shown: number;
  /** The left rows whose count crossed zero in this batch. A count may have crossed back since. */
  readonly #crossed: Entry[] = [];

  constructor(node: Node, wiring: JoinWiring, { mode, width, guard, test }: CountedJoinSettings) {
    const { junction, input, key, pairing } = wiring;
    const { memory, shared } = junction;
    const table = memory.table(key, this);
    this.#node = node;
    this.#input = input;
    this.#memory = memory;
    this.#table = table;
    this.#mode = mode;
    this.#guard = guard;
    this.#test = test;
    this.#matches = table.reserve();
    this.#shown = table.reserve();
    this.#rowCells = slotsUpTo(width).map((slot) => table.keep(slot));
    this.#padding = [...pairing.left, ...pairing.right.map(() => -1)];
    if (mode === 'optional' || test || pairing.loose.length > 0) {
      this.#ofLeftRow = new Merger(memory, pairing, 'left', table, shared);
      this.#ofSharedRow = new Merger(memory, pairing, 'right', shared, table);
    }
  }

  get size(): number {
    return this.#table.size;
  }

  close(): void {
    this.#memory.retire(this.#table);
  }

  meet(entry: Entry, sharedRow: Row, weight: number): void {
    if (!this.#pair(this.#ofSharedRow, sharedRow, entry, weight)) return;
    this.#memory.setNumber(entry, this.#matches, this.#memory.number(entry, this.#matches) + weight);
    if (!this.#hasCrossed(entry)) return;
    this.#crossed.push(entry);
    this.#node.wake();
  }

  run(): void {
    for (let entry = this.#crossed.pop(); entry !== undefined; entry = this.#crossed.pop())
      if (this.#hasCrossed(entry)) this.#showAgain(entry);

    const { rows, weights, length } = this.#input;
    for (let index = 0; index < length && !this.#node.closed; index++) {
      const row = rows[index]!;
      const weight = weights[index]!;
      this.#show(row, this.#guard?.(row) !== false && this.#store(row, weight), weight);
    }
  }

  /** Stores or removes a left row, and returns whether it has a match. */
  #store(row: Row, weight: number): boolean {
    const memory = this.#memory;
    const bucket = memory.bucket(this.#table, row);
    const entry = memory.change(bucket, this.#table, row, weight);
    if (memory.weight(entry) !== weight && this.#mode !== 'optional') return this.#isShownMatched(entry);

    let matches = 0;
    for (let shared = memory.firstOfShared(bucket); shared !== 0; shared = memory.next(shared))
      if (this.#pair(this.#ofLeftRow, row, shared, weight)) matches += memory.weight(shared);
    memory.setNumber(entry, this.#matches, matches);
    memory.setNumber(entry, this.#shown, Math.sign(matches));
    return matches > 0;
  }

  /** Returns whether a row and an entry match. Under `optional`, it also passes on the merged row. */
  #pair(merger: Merger | undefined, arriving: Row, entry: Entry, weight: number): boolean {
    if (!merger) return true;
    const node = this.#node;
    if (weight > 0 && !node.network.spend(node)) return false;
    const merged = merger.merge(arriving, entry);
    if (!merged || this.#test?.(merged) === false) return false;
    if (this.#mode === 'optional') node.push(merged, weight * this.#memory.weight(entry));
    return true;
  }

  #isShownMatched(entry: Entry): boolean {
    return this.#memory.number(entry, this.#shown) === 1;
  }

  #hasCrossed(entry: Entry): boolean {
    return this.#memory.number(entry, this.#matches) > 0 !== this.#isShownMatched(entry);
  }

  #showAgain(entry: Entry): void {
    const memory = this.#memory;
    const cells = this.#rowCells;
    const row = new Array<Term | undefined>(cells.length);
    for (let slot = 0; slot < cells.length; slot++) row[slot] = memory.term(entry, cells[slot]!);
    const matched = !this.#isShownMatched(entry);
    memory.setNumber(entry, this.#shown, matched ? 1 : 0);
    this.#show(row, !matched, -memory.weight(entry));
    this.#show(row, matched, memory.weight(entry));
  }

  #show(row: Row, matched: boolean, weight: number): void {
    if (this.#mode === 'marked') this.#node.push(append(row, matched ? TRUE : FALSE), weight);
    else if (matched !== (this.#mode === 'matched')) return;
    else this.#node.push(this.#mode === 'optional' ? pick(row, this.#padding) : row, weight);
  }
}
