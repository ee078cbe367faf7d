import type { WindowExtent } from '../../sparql/algebra.js';
import type { Element, WindowEvent } from './window-event.js';
import { emptyOut, Window, type ArrivalTimes } from './window.js';

/** `[RANGE r]`: every event is shown from its arrival until it is r old. */
export class SlidingWindow extends Window<Extract<WindowExtent, { kind: 'sliding' }>> {
  add(event: WindowEvent, { now, stale }: ArrivalTimes): boolean {
    this.shown.compact();
    if (!stale) this.show(this.admit(event, now));
    return true;
  }

  nextDue(): number {
    return (this.shown.first?.time ?? Infinity) + this.definition.extent.range;
  }

  run(time: number): void {
    while (this.nextDue() <= time) this.retireFirst();
  }

  elements(): Element[] {
    return this.shown.all();
  }

  dropOldest(): void {
    this.retireFirst();
  }

  protected place(element: Element): void {
    this.shown.add(element);
  }

  protected unplaceAll(): void {
    emptyOut(this.shown);
  }
}
