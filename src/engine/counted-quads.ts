import type { Quad } from '../rdf/term.js';
import { RowMap } from '../rete/row-map.js';

const QUAD_SLOTS = [0, 1, 2, 3];
const none = () => 0;

/** Counts copies of quads, so that a router can be told only when the first copy comes or the last one goes. */
export class CountedQuads {
  readonly #counts = new RowMap<number>(4);

  get size(): number {
    return this.#counts.size;
  }

  /** Returns whether the set changed. With `most` at 1, a quad that is added twice goes when it is removed once. */
  change(quad: Quad, weight: 1 | -1, most = Infinity): boolean {
    const entry = this.#counts.entry(quad, QUAD_SLOTS, none);
    const before = entry.value;
    entry.value = Math.max(0, Math.min(before + weight, most));
    if (entry.value === 0) this.#counts.remove(entry);
    return before > 0 !== entry.value > 0;
  }
}
