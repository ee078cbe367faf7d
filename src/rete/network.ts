/**
 * The network moves batches of signed rows through its nodes, lowest first. So a node runs once for each change, and
 * only when all its inputs are complete. A stage has no memory, and passes each row on at once.
 *
 * A rule can be taken out at any moment, even while rows move, and the other rules' nodes stay right. A rule that is put
 * into a network which has rows gets nodes of its own, so that filling them disturbs no other.
 */
import type { JoinMemory } from './memory.js';
import { Meter } from './meter.js';
import { Node, type NodeOwner, type Operator, type Stage } from './node.js';

export interface NodeIdentity {
  /** Says what the node computes from its inputs' slots. Nodes with equal keys and inputs are shared. */
  readonly key: string;
  readonly inputs: readonly Node[];
}

export interface OperatorSpec extends NodeIdentity {
  readonly description: string;
  /** The inputs whose output wakes the node. The default is all of them. */
  readonly wokenBy?: readonly Node[];
  readonly create: (node: Node) => Operator;
}

export interface StageSpec extends NodeIdentity {
  readonly description: string;
  /** Makes the stage that takes the rows of the input at `index`. */
  readonly stage: (node: Node, index: number) => Stage;
}

export type NodeSpec = OperatorSpec | StageSpec;

/** This is thrown in the middle of `propagate`, and leaves the network unusable. */
export class RowsExceeded extends Error {
  constructor(readonly node: Node) {
    super('too many rows');
  }
}

export class Network implements NodeOwner {
  /** Counts the rows that joins and paths make. The network's owner refills it. */
  readonly rows = new Meter('rows');
  /** Counts the text that BINDs and aggregates make. */
  readonly bytes = new Meter('bytes');
  /** Counts the memory of the rows that wait for an operator, and of new matches and groups. */
  readonly growth = new Meter('growth');
  /** Is called when a node's expression would make too long a text. It may `remove` the node's rules. */
  onOverlong: (node: Node) => void = () => {};
  /** Is called when a node takes a meter past its floor. It must throw, or else make room by `remove`. */
  onOverrun: (node: Node, meter: Meter) => void = (node) => {
    throw new RowsExceeded(node);
  };
  /** How many rows the joins, paths and matches hold. Only these can outgrow the workspace. */
  held = 0;
  /** How many quads have been fed in. The network's owner resets the count. */
  entered = 0;

  readonly #nodes = new Map<string, Node>();
  /** The first awake node of each height. */
  readonly #levels: (Node | undefined)[] = [];
  #nextId = 0;
  #generation = 0;
  #awake = 0;
  #filled: Node | undefined = undefined;
  #sparse: Set<JoinMemory> | undefined = undefined;

  /** Once rows have entered, call `separate` before adding more nodes. */
  node(spec: NodeSpec, user: string): Node {
    const key = this.#keyOf(spec);
    let node = this.#nodes.get(key);
    if (!node) {
      node = new Node(this, this.#nextId++, spec.description, spec.inputs);
      this.rows.add(node);
      this.bytes.add(node);
      this.growth.add(node);
      this.#nodes.set(key, node);
      while (this.#levels.length <= node.height) this.#levels.push(undefined);
      connect(node, spec);
    }
    node.users.add(user);
    return node;
  }

  has(identity: NodeIdentity): boolean {
    return this.#nodes.has(this.#keyOf(identity));
  }

  /** Keeps the nodes that are added from now on from being shared with those that are there. */
  separate(): void {
    this.#generation++;
  }

  /** Removes the nodes that only this rule uses. */
  remove(user: string): void {
    for (const [key, node] of this.#nodes) {
      if (!node.users.delete(user) || node.users.size > 0) continue;
      this.#nodes.delete(key);
      node.close();
    }
  }

  nodes(): Iterable<Node> {
    return this.#nodes.values();
  }

  enqueue(node: Node): void {
    node.awake = true;
    node.nextAwake = this.#levels[node.height];
    this.#levels[node.height] = node;
    this.#awake++;
  }

  /** Wakes a node's listeners, when its `out` is about to get its first row. */
  announce(node: Node): void {
    node.nextFilled = this.#filled;
    this.#filled = node;
    const { listeners } = node;
    for (let index = 0; index < listeners.length; index++) listeners[index]!.wake();
  }

  spend(node: Node): boolean {
    if (node.metered && !this.rows.spend(1, node)) this.onOverrun(node, this.rows);
    return !node.closed;
  }

  spendBytes(bytes: number, node: Node): void {
    if (node.metered && !this.bytes.spend(bytes, node)) this.onOverrun(node, this.bytes);
  }

  grow(bytes: number, node: Node): void {
    if (node.metered && !this.growth.spend(bytes, node)) this.onOverrun(node, this.growth);
  }

  overlong(node: Node): void {
    if (node.metered) this.onOverlong(node);
  }

  compactLater(memory: JoinMemory): void {
    (this.#sparse ??= new Set()).add(memory);
  }

  propagate(): void {
    const levels = this.#levels;
    for (let height = 0; this.#awake > 0; height++) {
      for (let node = levels[height]; node; node = levels[height]) {
        levels[height] = node.nextAwake;
        this.#awake--;
        node.awake = false;
        if (!node.closed) node.operator.run(node);
      }
    }
    for (let node = this.#filled; node; node = node.nextFilled) node.out.clear();
    this.#filled = undefined;
    this.#sparse?.forEach((memory) => memory.compact());
    this.#sparse = undefined;
  }

  #keyOf({ key, inputs }: NodeIdentity): string {
    return `${this.#generation} ${inputs.map((input) => input.id).join()} ${key}`;
  }
}

/** Stages call each other. To bound the stack, a chain of them waits for its turn at every multiple of this height. */
const LONGEST_CHAIN = 256;

function connect(node: Node, spec: NodeSpec): void {
  const { inputs } = spec;
  if (!('stage' in spec)) {
    for (const input of spec.wokenBy ?? inputs) input.addListener(node);
    node.operator = spec.create(node);
    return;
  }
  const stages = inputs.map((_, index) => spec.stage(node, index));
  if (node.height % LONGEST_CHAIN > 0)
    return inputs.forEach((input, index) => input.addStage(stages[index]!));
  for (const input of inputs) input.addListener(node);
  node.operator = { run: () => inputs.forEach((input, index) => input.replay(stages[index]!)), size: 0 };
}
