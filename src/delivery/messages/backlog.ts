import { GATEWAY_RULE, type DerivedEvent } from '../../model/derived-event.js';
import type { Rest, Tally } from '../../sinks/messages/digest.js';
import type { DetailedEvent } from '../../sinks/messages/message.js';
import { keyOf } from '../../store/stored-map.js';

/** Up to this many events are also kept one by one. */
const MOST_LISTED = 30;
/** Events about further subjects are tallied by their rule alone. */
const MOST_SUBJECTS = 2000;

/** Events have the same key if one can repeat or end what the other reports. */
export function subjectKey(event: DerivedEvent): string {
  const { gateway, rule = GATEWAY_RULE, kind, device, source, reason, values, property, message } = event;
  if (!['raised', 'reminder', 'fault', 'cleared'].includes(kind))
    return keyOf(gateway, rule, device, kind, property);
  if (rule !== GATEWAY_RULE) return keyOf(gateway, rule, device, kind === 'fault' ? message : undefined);
  const lasting = reason === 'blind' || source !== undefined || values?.sink !== undefined;
  return keyOf(gateway, rule, device, source, values?.sink?.toString(), lasting ? reason : message);
}

function withEvent(tally: Tally | undefined, event: DetailedEvent): Tally {
  const { since = event.time, times = 0, latest = event } = tally ?? {};
  if (event.kind === 'cleared' && latest.kind !== 'cleared') return { since, times, latest, cleared: event };
  return { since, times: times + (['reminder', 'cleared'].includes(event.kind) ? 0 : 1), latest: event };
}

/** Sorts a queue of any length, in bounded memory, into what is open now and a tally of the rest. */
export class Backlog {
  readonly #open = new Map<string, Tally>();
  readonly #tallies = new Map<string, Tally>();
  readonly #listed: DetailedEvent[] = [];
  #count = 0;

  /** Takes the events in order. `isOpen` is whether the event reports something that still lasts. */
  add(event: DetailedEvent, isOpen: boolean): void {
    const key = subjectKey(event);
    const earlier = this.#open.get(key);
    // A source that is down now may have been up in between.
    if (earlier && event.kind !== 'reminder' && event.id !== earlier.latest.id) {
      this.#open.delete(key);
      this.#addToRest(key, earlier.latest);
    }
    if (!isOpen) return this.#addToRest(key, event);
    this.#open.set(key, { since: this.#open.get(key)?.since ?? event.time, times: 1, latest: event });
  }

  get open(): Tally[] {
    return [...this.#open.values()];
  }

  get rest(): Rest {
    const events = this.#count <= MOST_LISTED ? this.#listed : undefined;
    return { count: this.#count, tallies: [...this.#tallies.values()], events };
  }

  #addToRest(subject: string, event: DetailedEvent): void {
    if (++this.#count <= MOST_LISTED) this.#listed.push(event);
    const hasRoom = this.#tallies.size < MOST_SUBJECTS || this.#tallies.has(subject);
    const key = hasRoom ? subject : keyOf(event.rule);
    this.#tallies.set(key, withEvent(this.#tallies.get(key), event));
  }
}
