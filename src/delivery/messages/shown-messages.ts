import type { DetailedEvent } from '../../sinks/messages/message.js';
import { keyOf, type StoredMap } from '../../store/stored-map.js';
import { subjectKey } from './backlog.js';

/** A message that a sink has sent, with the events in it that reported something open. */
export interface ShownMessage {
  readonly sink: string;
  readonly id: string;
  readonly events: readonly DetailedEvent[];
}

/** Remembers which of one sink's messages tells of each open alert, so that it is told once, and withdrawn at its end. */
export class ShownMessages {
  readonly #sink: string;
  readonly #stored: StoredMap<ShownMessage>;

  constructor(sink: string, stored: StoredMap<ShownMessage>) {
    this.#sink = sink;
    this.#stored = stored;
  }

  /** The message takes these subjects over from earlier ones, as a reminder does from the raise. */
  add(id: string, events: readonly DetailedEvent[]): void {
    if (events.length === 0) return;
    const subjects = new Set(events.map(subjectKey));
    for (const earlier of this.#all()) {
      const left = earlier.events.filter((event) => !subjects.has(subjectKey(event)));
      if (left.length < earlier.events.length) this.#set(earlier.id, left);
    }
    this.#set(id, events);
  }

  eventIds(): Set<string> {
    return new Set(this.#all().flatMap(({ events }) => events.map(({ id }) => id)));
  }

  /** The ids of the messages in which nothing is open any more. */
  outdated(isOpen: (event: DetailedEvent) => boolean): string[] {
    return this.#all().flatMap(({ id, events }) => (events.some(isOpen) ? [] : [id]));
  }

  forget(id: string): void {
    this.#stored.delete(keyOf(this.#sink, id));
  }

  #all(): ShownMessage[] {
    return this.#stored.values().filter(({ sink }) => sink === this.#sink);
  }

  #set(id: string, events: readonly DetailedEvent[]): void {
    this.#stored.set(keyOf(this.#sink, id), { sink: this.#sink, id, events });
  }
}
