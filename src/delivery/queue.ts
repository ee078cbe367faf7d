import type { DerivedEvent } from '../model/derived-event.js';
import type { OutboxEntry } from '../store/outbox-table.js';
import type { DeliveryContext } from './context.js';
import type { OutgoingBatch } from './sender.js';

/** When an event's age began: by the monotonic clock of one boot, and by the wall clock if that was right. */
type Stamp = readonly [boot: string, monotonic: number, wall: number | null];

/** One sink's share of the outbox. */
export class Queue {
  readonly #sink: string;
  readonly #context: DeliveryContext;

  constructor(sink: string, context: DeliveryContext) {
    this.#sink = sink;
    this.#context = context;
  }

  /** `since` is the engine time from which an event that can expire counts its age. */
  add(event: DerivedEvent, since: number | undefined): void {
    const stamp = since === undefined ? null : JSON.stringify(this.#stamp(since));
    this.#context.store.outbox.add(this.#sink, JSON.stringify(event), event.kind === 'reading', stamp);
  }

  /** Drops the events at the head that are older than `expire`, or whose age is unknown, and tells `expired`. */
  next(
    count: number,
    bytes: number,
    expire: number | undefined,
    expired: (event: DerivedEvent) => void,
  ): OutgoingBatch | undefined {
    const { outbox } = this.#context.store;
    for (let head; (head = outbox.head(this.#sink, count, bytes)).length > 0;) {
      const events: DerivedEvent[] = [];
      let timeLeft = Infinity;
      let last = 0;
      for (const entry of head) {
        const event = JSON.parse(entry.json) as DerivedEvent;
        const left = expire === undefined ? Infinity : expire - this.#age(entry, event);
        if (left > 0) {
          events.push(event);
          timeLeft = Math.min(timeLeft, left);
          last = entry.number;
        } else if (events.length > 0) break;
        else {
          outbox.remove(this.#sink, entry.number);
          expired(event);
        }
      }
      if (events.length > 0) return { events, timeLeft, settle: () => outbox.remove(this.#sink, last) };
    }
    return undefined;
  }

  #stamp(since: number): Stamp {
    const { clock, now, synchronised } = this.#context;
    const monotonic = Math.floor(clock.monotonic() - Math.max(0, now() - since));
    return [clock.boot, monotonic, synchronised() ? since : null];
  }

  /** `Infinity` if it cannot be known: after a reboot, unless the clock was right then and is right now. */
  #age({ stamp }: OutboxEntry, event: DerivedEvent): number {
    const { clock, synchronised } = this.#context;
    const [boot, monotonic, wall]: Stamp = stamp
      ? (JSON.parse(stamp) as Stamp)
      : ['', 0, event.clock === 'unsynced' ? null : Date.parse(event.time)];
    const byWall = wall !== null && synchronised() ? clock.now() - wall : -1;
    const age = boot === clock.boot ? clock.monotonic() - monotonic : byWall;
    return age >= 0 ? age : Infinity;
  }
}
