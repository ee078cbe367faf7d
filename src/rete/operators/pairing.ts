import { sameTerm, type Row, type Term } from '../../rdf/term.js';
import type { Entry, JoinMemory, InputTable } from '../memory.js';
import type { Slots } from '../row.js';

/** A variable that both rows may bind and that is not part of the join's key. */
export interface LooseVariable {
  /** The variable's slot in the merged row. */
  readonly merged: number;
  readonly right: number;
  readonly countsAsOverlap: boolean;
}

/** How two rows with the same key make one: the left's slots, then the right's. */
export interface Pairing {
  readonly left: Slots;
  readonly right: Slots;
  readonly loose: readonly LooseVariable[];
  /** Whether both rows must bind a loose variable, as for a MINUS whose key does not prove that they share one. */
  readonly needsOverlap: boolean;
}

export type Side = 'left' | 'right';

/** Merges rows that arrive on one side with the other side's entries, and tells that side which slots to keep. */
export class Merger {
  readonly #memory: JoinMemory;
  /** For each slot of the merged row: a slot of the arriving row or, negated, a cell of the entry. */
  readonly #sources: Slots;
  readonly #loose: readonly LooseVariable[];
  readonly #needsOverlap: boolean;

  constructor(memory: JoinMemory, pairing: Pairing, side: Side, arriving: InputTable, stored: InputTable) {
    const storedSource = (slot: number) => arriving.key[stored.key.indexOf(slot)] ?? -stored.keep(slot);
    const sourceOn = (of: Side) => (slot: number) => (of === side ? slot : storedSource(slot));
    this.#memory = memory;
    this.#sources = [...pairing.left.map(sourceOn('left')), ...pairing.right.map(sourceOn('right'))];
    this.#loose = pairing.loose.map((each) => ({ ...each, right: sourceOn('right')(each.right) }));
    this.#needsOverlap = pairing.needsOverlap;
  }

  /** Returns `undefined` if the row and the entry disagree. */
  merge(arriving: Row, entry: Entry): Row | undefined {
    const sources = this.#sources;
    const row = new Array<Term | undefined>(sources.length);
    for (let index = 0; index < sources.length; index++)
      row[index] = this.#read(sources[index]!, arriving, entry);
    return this.#loose.length === 0 ? row : this.#reconcile(row, arriving, entry);
  }

  #reconcile(row: (Term | undefined)[], arriving: Row, entry: Entry): Row | undefined {
    let overlaps = false;
    for (const { merged, right, countsAsOverlap } of this.#loose) {
      const term = this.#read(right, arriving, entry);
      if (term === undefined) continue;
      if (row[merged] === undefined) row[merged] = term;
      else if (sameTerm(row[merged], term)) overlaps ||= countsAsOverlap;
      else return undefined;
    }
    return overlaps || !this.#needsOverlap ? row : undefined;
  }

  #read(source: number, arriving: Row, entry: Entry): Term | undefined {
    return source >= 0 ? arriving[source] : this.#memory.term(entry, -source);
  }
}
