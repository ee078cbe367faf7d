/**
 * V8's defaults trade memory for speed as suits a desktop. These settings are read at each collection, so they can be
 * made from within: a program that is started through `env` or npm's `bin` cannot choose Node's command line.
 */
import { setFlagsFromString } from 'node:v8';

/** Call it before the program's modules are loaded. */
export function keepHeapSmall(): void {
  // Left alone, garbage grows to several times the live heap, which a flood of input turns into RSS.
  setFlagsFromString('--heap-growing-percent=30');
  // Nearly all that loading allocates survives, which V8 answers by growing the young generation from 2 to 32 MB.
  setFlagsFromString('--semi-space-growth-factor=1');
  // From loading, V8 would conclude that some kinds of object live long, and allocate them as old from then on.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // A tick's garbage dies young, so a collection has too little work to repay waking other threads.
  setFlagsFromString('--no-parallel-scavenge');
}

/** Once loading is over, the young generation may follow the rate of input. */
export function letHeapFollowInput(): void {
  setFlagsFromString('--semi-space-growth-factor=2');
}
