/** The steps that treat each row alone, and so need no memory. */
import type { Row, Term } from '../../rdf/term.js';
import { textCost } from '../meter.js';
import type { Node, Operator, Stage } from '../node.js';
import { TermMap } from '../row-map.js';
import { append, pick, sameRow, type Slots } from '../row.js';

export class Filter implements Stage {
  sibling: Stage | undefined = undefined;
  /** An upper bound on how many of the rows that the filter let through are still there. */
  #passed = 0;

  constructor(
    readonly node: Node,
    readonly test: (row: Row) => boolean,
  ) {}

  get skipsRetractions(): boolean {
    return this.#passed === 0 || this.node.skipsRetractions;
  }

  take(row: Row, weight: number): void {
    if ((weight < 0 && this.skipsRetractions) || !this.test(row)) return;
    this.#passed += weight;
    this.node.push(row, weight);
  }
}

/** Adds a slot. `compute` must be a pure function of the row, or a retraction would miss its insertion. */
export class Extend implements Stage {
  sibling: Stage | undefined = undefined;
  /** The last row given. Many rows last one tick, so this one is often the next to go, and need not be recomputed. */
  #last: Row | undefined = undefined;

  constructor(
    readonly node: Node,
    readonly compute: (row: Row) => Term | undefined,
  ) {}

  get skipsRetractions(): boolean {
    return this.node.skipsRetractions;
  }

  take(row: Row, weight: number): void {
    if (weight > 0) this.#add(row, weight);
    else if (this.skipsRetractions) return;
    else if (this.#last && sameRow(row, this.#last)) this.node.push(this.#last, weight);
    else this.node.push(append(row, this.compute(row)), weight);
  }

  #add(row: Row, weight: number): void {
    const { node } = this;
    const term = this.compute(row);
    const cost = textCost(term);
    if (cost > 0) node.network.spendBytes(cost, node);
    node.push((this.#last = append(row, term)), weight);
  }
}

/** One input of a union. Its rows are rearranged to the union's layout, unless they have that already. */
export class UnionInput implements Stage {
  sibling: Stage | undefined = undefined;

  constructor(
    readonly node: Node,
    readonly layout: Slots | undefined,
  ) {}

  get skipsRetractions(): boolean {
    return this.node.skipsRetractions;
  }

  take(row: Row, weight: number): void {
    this.node.push(this.layout ? pick(row, this.layout) : row, weight);
  }
}

/** Does the work of many filters of the form `?x = constant` on one input, with one lookup. */
export class Switch implements Stage, Operator {
  readonly size = 0;
  readonly skipsRetractions = false;
  sibling: Stage | undefined = undefined;
  readonly branches = new TermMap<Node>();

  constructor(
    readonly node: Node,
    readonly slot: number,
  ) {}

  run(): void {}

  take(row: Row, weight: number): void {
    const term = row[this.slot];
    if (term) this.branches.get(term)?.push(row, weight);
  }
}
