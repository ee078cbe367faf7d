import type { WindowExtent } from '../../sparql/algebra.js';
import { Timeline } from './timeline.js';
import { emptyOut, Window } from './window.js';
import type { Element } from './window-event.js';

/** A window whose events wait in one queue for the report that shows them. */
export abstract class BatchedWindow<Extent extends WindowExtent> extends Window<Extent> {
  protected readonly waiting = new Timeline<Element>(this.undoLog);

  elements(): Element[] {
    return this.shown.all().concat(this.waiting.all());
  }

  dropOldest(): void {
    if (this.shown.first) this.retireFirst();
    else this.discard(this.waiting.first!, this.waiting);
  }

  protected enqueue(element: Element): void {
    this.shown.compact();
    this.waiting.compact();
    this.waiting.add(element);
  }

  protected showFirstWaiting(): Element {
    const element = this.waiting.first!;
    this.waiting.remove(element);
    this.show(element);
    return element;
  }

  protected place(element: Element): void {
    const { serial = 0, end = Infinity } = this.phase;
    (element.serial <= serial && element.time < end ? this.shown : this.waiting).add(element);
  }

  protected unplaceAll(): void {
    emptyOut(this.shown, this.waiting);
  }
}
