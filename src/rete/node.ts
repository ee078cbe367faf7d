import type { Row } from '../rdf/term.js';
import { Delta } from './delta.js';
import type { MemoryOwner } from './memory.js';

/** The part of a node that has a memory. It runs once for each change, when all its inputs are complete. */
export interface Operator {
  /** Reads the `out` of its node's inputs, and pushes the change in its own result to `node`. */
  run(node: Node): void;
  /** How many rows the operator holds. */
  readonly size: number;
}

/** A step that treats each row alone. It takes a row as soon as the row is made, without waiting for a batch. */
export interface Stage {
  /** The next stage that takes the same node's rows. */
  sibling: Stage | undefined;
  /** Whether none of the rows that the stage has taken reached a memory, so that it need not be told when one goes. */
  readonly skipsRetractions: boolean;
  take(row: Row, weight: number): void;
}

/** The operator of a node whose rows come from a stage, or `enter` from outside. */
export const PASSIVE: Operator = { run: (node) => node.release(), size: 0 };

/** What nodes and their operators need of the network that they are in. */
export interface NodeOwner extends MemoryOwner {
  enqueue(node: Node): void;
  announce(node: Node): void;
  spend(rows: number, node: Node): void;
}

export class Node {
  /** The node's change in this propagation. Pushed rows are kept here only if an operator reads them. */
  readonly out = new Delta();
  readonly listeners: Node[] = [];
  /** The names of the rules that use the node. */
  readonly users = new Set<string>();
  readonly height: number;
  operator = PASSIVE;
  awake = false;
  /** Links the awake nodes of one height. */
  nextAwake: Node | undefined = undefined;
  /** Links the nodes whose `out` is not empty. */
  nextFilled: Node | undefined = undefined;
  /** Whether the node's rows count against the network's allowance. */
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
   * Whether none of the node's rows has reached a memory, so that nothing need be done when one goes. That is usual for
   * a rule that waits for something rare, and it saves half the rule's work.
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

  /** Passes on a row. Call it only while the network propagates. */
  push(row: Row, weight: number): void {
    if (this.#heard) this.#keep(row, weight);
    for (let stage = this.#stages; stage; stage = stage.sibling) stage.take(row, weight);
  }

  /** Takes a row from outside. The row waits for the next propagation, so no rule runs during the caller's work. */
  enter(row: Row, weight: number): void {
    if (this.#stages) this.wake();
    this.#keep(row, weight);
  }

  /** Gives the node's stages the rows that have entered. */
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
