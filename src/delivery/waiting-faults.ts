import type { DerivedEvent } from '../model/derived-event.js';
import type { StateReader } from '../model/state.js';
import { keyOf, StoredMap } from '../store/stored-map.js';
import type { RunningSink } from './running-sink.js';

/** When more than this many wait for one sink, the oldest is sent outside its period, so that none is lost. */
const MOST_WAITING = 100;

const subjectOf = ({ gateway, source, device, values }: DerivedEvent) =>
  keyOf(gateway, source, device, JSON.stringify(values?.sink));

/** The faults that came while a sink was off duty. They wait for its next period, since a fault is told only once. */
export class WaitingFaults {
  /** By the sink's name. */
  readonly state: StoredMap<DerivedEvent[]>;

  constructor(read: StateReader) {
    this.state = new StoredMap('delivery.waiting', read);
  }

  /** Takes a fault, or the `cleared` event that ends one. That waits only if its fault does. */
  offer(sink: RunningSink, event: DerivedEvent, time: number): void {
    this.release(sink, time);
    const before = this.state.get(sink.name) ?? [];
    const waits =
      event.kind === 'fault'
        ? !sink.schedule.onDuty(time)
        : before.some((fault) => subjectOf(fault) === subjectOf(event));
    if (!waits) return sink.pass(event, time);
    const waiting = [...before, event];
    if (waiting.length > MOST_WAITING) sink.pass(waiting.shift()!, time);
    this.state.set(sink.name, waiting);
  }

  /** Gives the sink all that waits for it, if it is on duty. */
  release(sink: RunningSink, time: number): void {
    const waiting = this.state.get(sink.name);
    if (!waiting || !sink.schedule.onDuty(time)) return;
    this.state.delete(sink.name);
    for (const event of waiting) sink.pass(event, time);
  }
}
