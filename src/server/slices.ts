import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE = 4;

/**
 * Visits items until `visit` returns false, and lets the rules run every few milliseconds meanwhile. The history and
 * the event log may take seconds to read.
 */
export async function inSlices<Item>(
  items: Iterable<Item>,
  signal: AbortSignal | undefined,
  visit: (item: Item) => boolean | void | Promise<void>,
): Promise<void> {
  let until = performance.now() + SLICE;
  for (const item of items) {
    const outcome = visit(item);
    if (outcome === false) return;
    // The promise may resolve within this turn, so waiting for it does not replace the pause below.
    if (outcome instanceof Promise) await outcome;
    if (performance.now() < until) continue;
    await nextTurn();
    signal?.throwIfAborted();
    until = performance.now() + SLICE;
  }
}
