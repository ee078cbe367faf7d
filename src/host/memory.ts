import { totalmem } from 'node:os';
import { getHeapSpaceStatistics, getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { MemoryMeter } from '../model/memory.js';

/** Measures V8's old generation, which is where all that the gateway holds ends up. */
export function heapMeter(): MemoryMeter {
  let collect: (() => void) | undefined;
  const atMost = () =>
    getHeapSpaceStatistics().reduce(
      (sum, space) => (space.space_name === 'new_space' ? sum : sum + space.space_used_size),
      0,
    );
  return {
    machine: Math.min(totalmem(), process.constrainedMemory() || Infinity),
    heapLimit: oldGenerationLimit(),
    atMost,
    exactly() {
      // The flag gives `gc` only to contexts that are made after it is set.
      if (!collect) setFlagsFromString('--expose-gc');
      (collect ??= runInNewContext('gc') as () => void)();
      return atMost();
    },
  };
}

/** V8 reports only the sum of both generations. Unless a flag sizes the old one, the young one is under a tenth. */
function oldGenerationLimit(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const megabytes = Number([...flags.matchAll(/--max[-_]old[-_]space[-_]size[= ](\d+)/g)].at(-1)?.[1]);
  return megabytes > 0 ? megabytes * 2 ** 20 : Math.round(0.9 * getHeapStatistics().heap_size_limit);
}
