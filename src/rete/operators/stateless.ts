/** The operators that treat each row alone, and so need no memory. */
import type { Row, Term } from '../../rdf/term.js';
import type { Delta } from '../delta.js';
import type { Node, Operator } from '../network.js';
import { TermMap } from '../row-map.js';
import { append, pick, type Slots } from '../row.js';

export class Filter implements Operator {
  readonly size = 0;
  readonly #input: Delta;
  readonly #test: (row: Row) => boolean;

  constructor(input: Delta, test: (row: Row) => boolean) {
    this.#input = input;
    this.#test = test;
  }

  run(out: Delta): void {
    const { rows, weights, length } = this.#input;
    for (let index = 0; index < length; index++) {
      if (this.#test(rows[index]!)) out.push(rows[index]!, weights[index]!);
    }
  }
}

/** Adds a slot. `compute` must be a pure function of the row, or a retraction would miss its insertion. */
export class Extend implements Operator {
  readonly size = 0;
  readonly #input: Delta;
  readonly #compute: (row: Row) => Term | undefined;

  constructor(input: Delta, compute: (row: Row) => Term | undefined) {
    this.#input = input;
    this.#compute = compute;
  }

  run(out: Delta): void {
    const { rows, weights, length } = this.#input;
    for (let index = 0; index < length; index++) {
      out.push(append(rows[index]!, this.#compute(rows[index]!)), weights[index]!);
    }
  }
}

/** The rows of all its inputs, each rearranged to one layout unless it has that already. */
export class Union implements Operator {
  readonly size = 0;
  readonly #inputs: readonly Delta[];
  readonly #layouts: readonly (Slots | undefined)[];

  constructor(node: Node, layouts: readonly (Slots | undefined)[]) {
    this.#inputs = node.inputs.map((input) => input.out);
    this.#layouts = layouts;
  }

  run(out: Delta): void {
    for (let branch = 0; branch < this.#inputs.length; branch++) {
      const { rows, weights, length } = this.#inputs[branch]!;
      const slots = this.#layouts[branch];
      for (let index = 0; index < length; index++)
        out.push(slots ? pick(rows[index]!, slots) : rows[index]!, weights[index]!);
    }
  }
}

/** Many filters of the form `?x = constant` on one input, at the cost of one lookup. */
export class Switch implements Operator {
  readonly size = 0;
  readonly branches = new TermMap<Node>();
  readonly #input: Delta;
  readonly #slot: number;

  constructor(input: Delta, slot: number) {
    this.#input = input;
    this.#slot = slot;
  }

  run(): void {
    const { rows, weights, length } = this.#input;
    for (let index = 0; index < length; index++) {
      const term = rows[index]![this.#slot];
      const branch = term && this.branches.get(term);
      if (!branch) continue;
      branch.out.push(rows[index]!, weights[index]!);
      branch.wake();
    }
  }
}
