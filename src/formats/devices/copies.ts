/** Some senders publish one report twice, in two shapes, back to back. These tell the second shape from a new report. */
import type { DecodeContext } from '../format.js';

const COPY_FOLLOWS_WITHIN = 2000;
const MOST_AWAITED = 256;
const LONGEST_KEY = 1024;

/** Notes that the report `key` has come, and that a copy may follow. */
export function expectCopy(key: string, { memory, arrival }: DecodeContext): void {
  if (key.length > LONGEST_KEY) return;
  const originals = (memory.originals ??= new Map<string, number>());
  originals.delete(key);
  if (originals.size >= MOST_AWAITED) originals.delete(originals.keys().next().value!);
  originals.set(key, arrival);
}

export const isCopy = (key: string, { memory, arrival }: DecodeContext) =>
  Math.abs(arrival - (memory.originals?.get(key) ?? -Infinity)) < COPY_FOLLOWS_WITHIN;
