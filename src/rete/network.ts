/**
 * The network moves batches of signed rows through its nodes, lowest first, so that a node runs once for a
 * change and only when all its inputs are complete. It only grows: when the rules change, the engine builds
 * another from the workspace, by the same path as at a restart.
 */
import { Delta } from './delta.js';

export interface Operator {
  /** Reads the `out` of its node's inputs, and adds the change in its own result to `out`. */
  run(out: Delta): void;
  /** Rows in its memories. */
  readonly size: number;
}

/** For a node whose `out` is filled from outside, by whoever then wakes it. */
export const PASSIVE: Operator = { run() {}, size: 0 };

export class Node {
  readonly out = new Delta();
  readonly listeners: Node[] = [];
  /** The rules that use it. */
  readonly users = new Set<string>();
  readonly height: number;
  operator = PASSIVE;
  awake = false;
  /** Links the awake nodes of one height, and then the nodes that have run. */
  next: Node | undefined = undefined;
  /** Whether its rows count against the network's allowance. */
  metered = true;

  constructor(
    readonly network: Network,
    readonly id: number,
    readonly description: string,
    readonly inputs: readonly Node[],
  ) {
    this.height = inputs.reduce((height, input) => Math.max(height, input.height + 1), 0);
  }

  wake(): void {
    if (!this.awake) this.network.enqueue(this);
  }
}

export interface NodeSpec {
  /** What it computes from its inputs, in terms of slots. Nodes with equal keys and inputs are shared. */
  readonly key: string;
  readonly description: string;
  readonly inputs: readonly Node[];
  /** The inputs whose output wakes it, if not all. */
  readonly wokenBy?: readonly Node[];
  readonly create: (node: Node) => Operator;
}

/** Thrown in the middle of `propagate`, after which the network is of no more use. */
export class RowsExceeded extends Error {
  constructor(readonly node: Node) {
    super('too many rows');
  }
}

export class Network {
  /** How many more rows the operators that multiply rows may handle. Its owner tops it up. */
  allowance = Infinity;
  /** Rows held by join memories and as matches, which are what can outgrow the workspace. */
  held = 0;
  /** Quads that have been fed to it. Its owner resets the count. */
  entered = 0;

  readonly #nodes = new Map<string, Node>();
  /** The first awake node of each height. */
  readonly #levels: (Node | undefined)[] = [];
  #awake = 0;

  /** All nodes must be added before the first row enters. */
  node(spec: NodeSpec, user: string): Node {
    const key = `${spec.inputs.map((input) => input.id).join()} ${spec.key}`;
    let node = this.#nodes.get(key);
    if (!node) {
      node = new Node(this, this.#nodes.size, spec.description, spec.inputs);
      this.#nodes.set(key, node);
      while (this.#levels.length <= node.height) this.#levels.push(undefined);
      for (const input of spec.wokenBy ?? spec.inputs) input.listeners.push(node);
      node.operator = spec.create(node);
    }
    node.users.add(user);
    return node;
  }

  nodes(): Iterable<Node> {
    return this.#nodes.values();
  }

  enqueue(node: Node): void {
    node.awake = true;
    node.next = this.#levels[node.height];
    this.#levels[node.height] = node;
    this.#awake++;
  }

  spend(rows: number, node: Node): void {
    if (node.metered && (this.allowance -= rows) < 0) throw new RowsExceeded(node);
  }

  propagate(): void {
    const levels = this.#levels;
    let ran: Node | undefined;
    for (let height = 0; this.#awake > 0; height++) {
      for (let node = levels[height]; node; node = levels[height]) {
        levels[height] = node.next;
        this.#awake--;
        node.awake = false;
        if (node.operator !== PASSIVE) node.operator.run(node.out);
        if (node.out.length === 0) continue;
        node.next = ran;
        ran = node;
        const listeners = node.listeners;
        for (let index = 0; index < listeners.length; index++) listeners[index]!.wake();
      }
    }
    for (; ran; ran = ran.next) ran.out.clear();
  }
}
