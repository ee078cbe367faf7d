export interface MergeSource<Item> {
  /** Whether it can wait, because none of its items comes before this one. */
  readonly follows?: (item: Item) => boolean;
  readonly items: () => Iterator<Item>;
}

/** Merges sorted sources. They are opened in the order given, each only when it may have the next item. */
export function* merge<Item>(
  sources: readonly MergeSource<Item>[],
  compare: (a: Item, b: Item) => number,
): Generator<Item> {
  /** A binary heap. */
  const heads: { item: Item; rest: Iterator<Item> }[] = [];
  const swapIfBefore = (child: number, parent: number) => {
    const [a, b] = [heads[child], heads[parent]];
    if (!a || !b || compare(a.item, b.item) >= 0) return false;
    heads[child] = b;
    heads[parent] = a;
    return true;
  };
  for (let opened = 0; ;) {
    while (opened < sources.length && !(heads[0] && sources[opened]!.follows?.(heads[0].item))) {
      const rest = sources[opened++]!.items();
      const first = rest.next();
      if (first.done) continue;
      let at = heads.push({ item: first.value, rest }) - 1;
      while (at > 0 && swapIfBefore(at, (at - 1) >> 1)) at = (at - 1) >> 1;
    }
    const top = heads[0];
    if (!top) return;
    yield top.item;
    const next = top.rest.next();
    if (!next.done) top.item = next.value;
    else if (heads.length > 1) heads[0] = heads.pop()!;
    else heads.pop();
    for (let at = 0, child = 1; child < heads.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heads.length && compare(heads[child + 1]!.item, heads[child]!.item) < 0) child++;
      if (!swapIfBefore(child, at)) break;
    }
  }
}
