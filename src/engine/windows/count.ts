import type { WindowExtent } from '../../sparql/algebra.js';
import { BatchedWindow } from './batched.js';
import { intervalOf, quadsOf, type WindowEvent } from './window-event.js';
import type { ArrivalTimes } from './window.js';

/** `[ELEMENTS n STEP m]` and `[TRIPLES n]`. */
export class CountWindow extends BatchedWindow<Extract<WindowExtent, { kind: 'count' }>> {
  add(event: WindowEvent, { now, stale }: ArrivalTimes): boolean {
    if (stale) return true;
    const parts =
      this.definition.extent.of === 'events'
        ? [event]
        : quadsOf(event).map((quad) => ({ quads: [quad], interval: intervalOf(event) }));
    for (const part of parts) this.enqueue(this.admit(part, now));
    return true;
  }

  nextDue(): number {
    return this.waiting.size >= this.definition.extent.step ? -Infinity : Infinity;
  }

  run(): void {
    const { size, step, of } = this.definition.extent;
    // With a step of one triple, all waiting triples enter at once, so that no report sees half an event.
    const entering = of === 'triples' && step === 1 ? this.waiting.size : step;
    let serial = 0;
    for (let count = 0; count < entering; count++) serial = this.showFirstWaiting().serial;
    while (this.shown.size > size) this.retireFirst();
    this.setPhase({ serial });
  }
}
