import type { StatefulPart, StateReader } from '../model/state.js';
import { StoredMap } from '../store/stored-map.js';

const MOST_UNSEEN = 100;

interface Entry<Episode> {
  /** The key of the alert and its device. */
  readonly alert: string;
  readonly number: number;
  readonly episode: Episode;
}

/**
 * The episodes that ended before anybody acknowledged them. When the list is full, the alert that has the most episodes
 * loses its oldest, so a thermostat's cycles do not push out a fridge's one excursion.
 */
export class UnseenAlerts<Episode> {
  readonly #entries: StoredMap<Entry<Episode>>;
  #last: number;

  constructor(read: StateReader) {
    this.#entries = new StoredMap('delivery.unseen', read);
    this.#last = Math.max(0, ...this.#entries.values().map(({ number }) => number));
  }

  get state(): StatefulPart {
    return this.#entries;
  }

  /** In the order in which they ended. */
  all(): Episode[] {
    return this.#inOrder().map(({ episode }) => episode);
  }

  add(alert: string, episode: Episode): void {
    const number = ++this.#last;
    this.#entries.set(String(number), { alert, number, episode });
    if (this.#entries.size <= MOST_UNSEEN) return;
    const entries = this.#inOrder();
    const counts = new Map<string, number>();
    for (const entry of entries) counts.set(entry.alert, (counts.get(entry.alert) ?? 0) + 1);
    const most = Math.max(...counts.values());
    this.#entries.delete(String(entries.find((entry) => counts.get(entry.alert) === most)!.number));
  }

  /** Removes and returns an alert's `wanted` episodes, in the order in which they ended. */
  take(alert: string, wanted: (episode: Episode) => boolean): Episode[] {
    const taken = this.#inOrder().filter((entry) => entry.alert === alert && wanted(entry.episode));
    for (const { number } of taken) this.#entries.delete(String(number));
    return taken.map(({ episode }) => episode);
  }

  #inOrder(): Entry<Episode>[] {
    return this.#entries.values().sort((a, b) => a.number - b.number);
  }
}
