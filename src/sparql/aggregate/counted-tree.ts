interface Node<T> {
  item: T;
  count: number;
  /** The sum of the counts of this node and all below it. */
  total: number;
  height: number;
  left: Node<T> | undefined;
  right: Node<T> | undefined;
}

const heightOf = <T>(node: Node<T> | undefined) => node?.height ?? 0;
const totalOf = <T>(node: Node<T> | undefined) => node?.total ?? 0;
const leanOf = <T>(node: Node<T>) => heightOf(node.left) - heightOf(node.right);

function measured<T>(node: Node<T>): Node<T> {
  node.height = 1 + Math.max(heightOf(node.left), heightOf(node.right));
  node.total = node.count + totalOf(node.left) + totalOf(node.right);
  return node;
}

/** Lifts the child on `side` into the node's place. */
function lift<T>(node: Node<T>, side: 'left' | 'right'): Node<T> {
  const other = side === 'left' ? 'right' : 'left';
  const child = node[side]!;
  node[side] = child[other];
  child[other] = measured(node);
  return measured(child);
}

function balanced<T>(node: Node<T>): Node<T> {
  const lean = leanOf(node);
  if (lean > 1) {
    if (leanOf(node.left!) < 0) node.left = lift(node.left!, 'right');
    return lift(node, 'left');
  }
  if (lean < -1) {
    if (leanOf(node.right!) > 0) node.right = lift(node.right!, 'left');
    return lift(node, 'right');
  }
  return measured(node);
}

function outermost<T>(root: Node<T> | undefined, side: 'left' | 'right'): Node<T> | undefined {
  let node = root;
  while (node?.[side]) node = node[side];
  return node;
}

function withoutFirst<T>(node: Node<T>): Node<T> | undefined {
  if (!node.left) return node.right;
  node.left = withoutFirst(node.left);
  return balanced(node);
}

/**
 * An ordered multiset: an AVL tree whose nodes know the weight below them. Every change and look-up is
 * O(log n). A count may be negative in the middle of a batch, but not when `slice` is called.
 */
export class CountedTree<T> {
  readonly #compare: (a: T, b: T) => number;
  #root: Node<T> | undefined;
  #countAfterAdd = 0;

  constructor(compare: (a: T, b: T) => number) {
    this.#compare = compare;
  }

  /** The total weight. */
  get size(): number {
    return totalOf(this.#root);
  }

  get first(): T | undefined {
    return outermost(this.#root, 'left')?.item;
  }

  get last(): T | undefined {
    return outermost(this.#root, 'right')?.item;
  }

  /** Adds a signed weight, and returns the item's count after it. An item whose count is 0 is forgotten. */
  add(item: T, weight: number): number {
    this.#root = this.#add(this.#root, item, weight);
    return this.#countAfterAdd;
  }

  /** Gives the nearest item strictly before (-1) or after (1) `item`, which need not be in the tree. */
  neighbour(item: T, direction: -1 | 1): T | undefined {
    let nearest: T | undefined;
    for (let node = this.#root; node;) {
      const beyond = this.#compare(node.item, item) * direction > 0;
      if (beyond) nearest = node.item;
      node = beyond === direction > 0 ? node.left : node.right;
    }
    return nearest;
  }

  /** Gives the items in the places from `offset` to `offset + limit`, each with how many of those places it fills. */
  *slice(offset: number, limit: number): Iterable<[item: T, count: number]> {
    const pending: Node<T>[] = [];
    let skip = offset;
    for (let node = this.#root; node;) {
      const through = totalOf(node.left) + node.count;
      if (skip >= through) {
        skip -= through;
        node = node.right;
      } else {
        pending.push(node);
        node = node.left;
      }
    }
    let left = limit;
    for (let node = pending.pop(); node && left > 0; node = pending.pop()) {
      const count = Math.min(node.count - skip, left);
      yield [node.item, count];
      left -= count;
      skip = 0;
      for (let next = node.right; next; next = next.left) pending.push(next);
    }
  }

  #add(node: Node<T> | undefined, item: T, weight: number): Node<T> | undefined {
    if (!node) {
      this.#countAfterAdd = weight;
      if (weight === 0) return undefined;
      return { item, count: weight, total: weight, height: 1, left: undefined, right: undefined };
    }
    const order = this.#compare(item, node.item);
    if (order < 0) node.left = this.#add(node.left, item, weight);
    else if (order > 0) node.right = this.#add(node.right, item, weight);
    else if ((this.#countAfterAdd = node.count += weight) === 0) {
      const next = outermost(node.right, 'left');
      if (!next) return node.left;
      node.item = next.item;
      node.count = next.count;
      node.right = withoutFirst(node.right!);
    }
    return balanced(node);
  }
}
