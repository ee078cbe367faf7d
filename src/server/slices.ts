import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE = 4;

/**
 * Visits items until `visit` returns false, and lets the rules run every few milliseconds meanwhile. The history and
 * the event log may take seconds to read.
 */
export async function inSlices<Item>(
  items: Iterable<Item>,
  signal: AbortSignal,
  visit: (item: Item) => boolean | void | Promise<void>,
): Promise<void> {
  let [count, until] = [0, performance.now() + SLICE];
  for (const item of items) {
    const outcome = visit(item);
    if (outcome === false) return;
    if (outcome instanceof Promise) await outcome;
    else if (++count % 256 === 0 && performance.now() > until) await nextTurn();
    else continue;
    signal.throwIfAborted();
    until = performance.now() + SLICE;
  }
}
