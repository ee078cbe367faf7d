/**
 * OPTIONAL, MINUS and EXISTS are one operator: it counts the right rows that match each left row, and changes its
 * output when a count crosses zero. The right input is the junction's hub.
 */
import { FALSE, TRUE, type Row } from '../../rdf/term.js';
import type { Entry, Partner } from '../buckets.js';
import type { Node, Operator } from '../node.js';
import { append } from '../row.js';
import type { JoinWiring } from './join.js';

/**
 * `optional` gives merged rows, and left rows with no match. `matched` and `unmatched` give those left rows as they
 * are. `marked` gives every left row, with one more slot that says whether it has a match.
 */
export type CountedJoinMode = 'optional' | 'matched' | 'unmatched' | 'marked';

export interface Conditions {
  /** Of a left row alone. One that fails it can match nothing, and so is not stored. */
  readonly guard?: (left: Row) => boolean;
  /** Of two compatible rows. */
  readonly test?: (merged: Row, left: Row, right: Row) => boolean;
}

export class CountedJoin implements Operator, Partner {
  size = 0;
  readonly #node: Node;
  readonly #wiring: JoinWiring;
  readonly #mode: CountedJoinMode;
  readonly #guard: Conditions['guard'];
  readonly #test: Conditions['test'];
  /** Whether equal keys alone make a match, so that rows need not be merged. */
  readonly #byKeyAlone: boolean;
  /** Left rows whose count crossed zero in this batch. It may have crossed back. */
  readonly #crossed: Entry[] = [];

  constructor(node: Node, wiring: JoinWiring, mode: CountedJoinMode, { guard, test }: Conditions) {
    this.#node = node;
    this.#wiring = wiring;
    this.#mode = mode;
    this.#guard = guard;
    this.#test = test;
    this.#byKeyAlone = mode !== 'optional' && !test && wiring.pairing.loose.length === 0;
  }

  meet(entry: Entry, hubRow: Row, weight: number): void {
    if (!this.#pair(entry.row, hubRow, entry.weight * weight)) return;
    entry.matches += weight;
    if (entry.matches > 0 === entry.matched) return;
    this.#crossed.push(entry);
    this.#node.wake();
  }

  run(out: Node): void {
    for (let entry = this.#crossed.pop(); entry; entry = this.#crossed.pop()) {
      if (entry.matches > 0 === entry.matched) continue;
      this.#show(out, entry.row, entry.matched, -entry.weight);
      entry.matched = !entry.matched;
      this.#show(out, entry.row, entry.matched, entry.weight);
    }

    const { junction, input, key } = this.#wiring;
    const { rows, weights, length } = input;
    for (let index = 0; index < length; index++) {
      const row = rows[index]!;
      const weight = weights[index]!;
      if (this.#guard?.(row) === false) {
        this.#show(out, row, false, weight);
        continue;
      }
      const bucket = junction.bucket(row, key);
      const before = bucket.size;
      const entry = junction.change(bucket, this, row, weight);
      this.size += bucket.size - before;
      if (bucket.size > before || this.#mode === 'optional') {
        entry.matches = 0;
        for (let hub = bucket.hub; hub; hub = hub.next) {
          if (this.#pair(row, hub.row, weight * hub.weight)) entry.matches += hub.weight;
        }
        entry.matched = entry.matches > 0;
      }
      this.#show(out, row, entry.matched, weight);
    }
  }

  /** Whether the rows match. Under `optional` it also gives out the merged row. */
  #pair(left: Row, right: Row, weight: number): boolean {
    if (this.#byKeyAlone) return true;
    const node = this.#node;
    if (weight > 0) node.network.spend(1, node);
    const merged = this.#wiring.pairing.merge(left, right);
    if (!merged || (this.#test && !this.#test(merged, left, right))) return false;
    if (this.#mode === 'optional') node.push(merged, weight);
    return true;
  }

  #show(out: Node, row: Row, matched: boolean, weight: number): void {
    if (this.#mode === 'marked') out.push(append(row, matched ? TRUE : FALSE), weight);
    else if (matched !== (this.#mode === 'matched')) return;
    else out.push(this.#mode === 'optional' ? this.#wiring.pairing.pad(row) : row, weight);
  }
}
