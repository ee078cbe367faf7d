import type { Row } from '../rdf/term.js';
import { Delta } from './delta.js';
import type { MemoryOwner } from './memory.js';

/** The part of a node that has a memory. It runs once for a change, when all its inputs are complete. */
export interface Operator {
  /** Reads the `out` of its node's inputs, and pushes the change in its own result to `node`. */
  run(node: Node): void;
  /** Rows in its memories. */
  readonly size: number;
}

/** A step that treats each row alone. It takes a row as soon as it is made, so it needs no batch and no turn. */
export interface Stage {
  /** The next that takes the same node's rows. */
  sibling: Stage | undefined;
  /** Whether no row that it has taken got as far as a memory. It then need not hear of one that goes. */
  readonly skipsRetractions: boolean;
  take(row: Row, weight: number): void;
}

/** For a node whose rows come from a stage, or `enter` from outside. */
export const PASSIVE: Operator = { run: (node) => node.release(), size: 0 };

/** What nodes and their operators need of the network that they are in. */
export interface NodeOwner extends MemoryOwner {
  enqueue(node: Node): void;
  announce(node: Node): void;
  spend(rows: number, node: Node): void;
}

export class Node {
  /** Its change in this propagation. Rows that are pushed are kept here only if an operator reads them. */
  readonly out = new Delta();
  readonly listeners: Node[] = [];
  /** The rules that use it. */
  readonly users = new Set<string>();
  readonly height: number;
  operator = PASSIVE;
  awake = false;
  /** Links the awake nodes of one height. */
  nextAwake: Node | undefined = undefined;
  /** Links the nodes whose `out` is not empty. */
  nextFilled: Node | undefined = undefined;
  /** Whether its rows count against the network's allowance. */
  metered = true;
  #heard = false;
  #stages: Stage | undefined = undefined;

  constructor(
    readonly network: NodeOwner,
    readonly id: number,
    readonly description: string,
    readonly inputs: readonly Node[],
  ) {
    this.height = inputs.reduce((height, input) => Math.max(height, input.height + 1), 0);
  }

  /**
   * Whether none of its rows has got as far as a memory, so that no retraction need be worked out. That is the usual
   * state of a rule that waits for something rare, and it spares half the rule's work.
   */
  get skipsRetractions(): boolean {
    if (this.#heard) return false;
    for (let stage = this.#stages; stage; stage = stage.sibling) if (!stage.skipsRetractions) return false;
    return true;
  }

  addListener(listener: Node): void {
    this.listeners.push(listener);
    this.#heard = true;
  }

  addStage(stage: Stage): void {
    stage.sibling = this.#stages;
    this.#stages = stage;
  }

  wake(): void {
    if (!this.awake) this.network.enqueue(this);
  }

  /** Only while the network propagates. */
  push(row: Row, weight: number): void {
    if (this.#heard) this.#keep(row, weight);
    for (let stage = this.#stages; stage; stage = stage.sibling) stage.take(row, weight);
  }

  /** A row from outside. It waits for the next propagation, so no rule's expression runs amid its giver's work. */
  enter(row: Row, weight: number): void {
    if (this.#stages) this.wake();
    this.#keep(row, weight);
  }

  /** Gives its stages the rows that have entered. */
  release(): void {
    for (let stage = this.#stages; stage; stage = stage.sibling) this.replay(stage);
  }

  replay(stage: Stage): void {
    const { rows, weights, length } = this.out;
    for (let index = 0; index < length; index++) stage.take(rows[index]!, weights[index]!);
  }

  #keep(row: Row, weight: number): void {
    if (this.out.length === 0) this.network.announce(this);
    this.out.push(row, weight);
  }
}
