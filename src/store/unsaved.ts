import type { StoredReading } from './commit.js';
import { eventRowSize, type EventRow } from './events/event-table.js';
import { readingSize } from './journal.js';
import type { Outbox } from './outbox.js';

/** When the limit is passed, memory is freed down to this share of it. */
const AFTER_SHEDDING = 0.9;

/** The events and readings that the next successful commit is to write. */
export class Unsaved {
  readonly events: EventRow[] = [];
  readonly readings: StoredReading[] = [];
  #bytes = 0;

  add(events: readonly EventRow[], readings: readonly StoredReading[]): void {
    for (const event of events) {
      this.events.push(event);
      this.#bytes += eventRowSize(event);
    }
    for (const reading of readings) {
      this.readings.push(reading);
      this.#bytes += readingSize(reading);
    }
  }

  /**
   * Keeps these and the outbox's unsaved entries within `limit`. It drops history first, then forwarded readings, then
   * logged events, and last the events that wait for a sink. Returns how much of the history and the log was lost.
   */
  shed(outbox: Outbox, limit: number): { readings: number; events: number } {
    if (this.#bytes + outbox.waitingBytes <= limit) return { readings: 0, events: 0 };
    const excess = (allowed: number) => this.#bytes + outbox.waitingBytes - allowed;
    const readings = this.#shift(this.readings, readingSize, excess(limit * AFTER_SHEDDING));
    outbox.shed(1, excess(limit * AFTER_SHEDDING));
    const events = this.#shift(this.events, eventRowSize, excess(limit));
    outbox.shed(0, excess(limit));
    return { readings, events };
  }

  #shift<Item>(items: Item[], sizeOf: (item: Item) => number, bytes: number): number {
    const target = this.#bytes - bytes;
    let count = 0;
    while (this.#bytes > target && count < items.length) this.#bytes -= sizeOf(items[count++]!);
    items.splice(0, count);
    return count;
  }
}
