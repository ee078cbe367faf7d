import type { Row } from '../rdf/term.js';
import { Delta } from './delta.js';
import type { MemoryOwner } from './memory.js';

/** About how many bytes of memory each takes. These are fixed, so that a budget is the same on every machine. */
export const SIZES = { row: 64, slot: 8, match: 96, group: 200, aggregate: 200 };

/** The part of a node that has a memory. It runs once for each change, when all its inputs are complete. */
export interface Operator {
  /** Reads the `out` of its node's inputs, and pushes the change in its own result to `node`. */
  run(node: Node): void;
  /** How many rows the operator holds. */
  readonly size: number;
  /** Gives up what the operator holds outside itself. It may be called from within `run`, which must then end soon. */
  close?(): void;
}

/** A step that treats each row alone. It takes a row as soon as the row is made, without waiting for a batch. */
export interface Stage {
  /** The node that the stage belongs to. */
  readonly node: Node;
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
  /** Counts a row that the node is about to make. Returns false if the node is closed, and must make no more. */
  spend(node: Node): boolean;
  spendBytes(bytes: number, node: Node): void;
  /** Counts memory that the node is about to take. The node may be closed when this returns. */
  grow(bytes: number, node: Node): void;
  /** Reports that one of the node's expressions has failed because its text would be too long. */
  overlong(node: Node): void;
}

export class Node {
  /** The node's change in this propagation. Pushed rows are kept here only if an operator reads them. */
  readonly out = new Delta();
  listeners: Node[] = [];
  /** The names of the rules that use the node. */
  readonly users = new Set<string>();
  readonly height: number;
  operator = PASSIVE;
  awake = false;
  /** Links the awake nodes of one height. */
  nextAwake: Node | undefined = undefined;
  /** Links the nodes whose `out` is not empty. */
  nextFilled: Node | undefined = undefined;
  /** Whether the network's meters count what the node makes. */
  metered = true;
  /** Whether the node has been removed from its network. */
  closed = false;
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

  /** Disconnects the node from its inputs. The nodes that it feeds must be closed too. */
  close(): void {
    this.closed = true;
    this.metered = false;
    for (const input of this.inputs) input.#disconnect(this);
    this.operator.close?.();
    // Open nodes may link to this one for a long time yet, and must not keep its rows alive.
    this.operator = PASSIVE;
  }

  wake(): void {
    if (!this.awake) this.network.enqueue(this);
  }

  /** Passes on a row. Call it only while the network propagates. */
  push(row: Row, weight: number): void {
    if (this.#heard) {
      if (weight > 0) this.network.grow(SIZES.row + SIZES.slot * row.length, this);
      this.#keep(row, weight);
    }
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

  /** A stage that is unlinked keeps its `sibling`, since a row may be on its way along the list. */
  #disconnect(node: Node): void {
    this.listeners = this.listeners.filter((listener) => listener !== node);
    this.#heard = this.listeners.length > 0;
    while (this.#stages?.node === node) this.#stages = this.#stages.sibling;
    for (let stage = this.#stages; stage; stage = stage.sibling)
      while (stage.sibling?.node === node) stage.sibling = stage.sibling.sibling;
  }

  #keep(row: Row, weight: number): void {
    if (this.out.length === 0) this.network.announce(this);
    this.out.push(row, weight);
  }
}
