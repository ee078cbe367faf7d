/** Tells a gateway's new events from those that it sends again. What it remembers depends on the log alone. */
import { StoredMap } from '../store/stored-map.js';
import type { DerivedEvent } from '../model/derived-event.js';
import type { StateReader } from '../model/state.js';

/** The highest count seen under each seed, newest first. A gateway draws a new seed for its ids at each start. */
type Marks = [seed: string, count: number][];

const STARTS_REMEMBERED = 8;
const IDS_REMEMBERED = 10_000;

export class Repeats {
  /** The marks by gateway. A gateway sends readings in the order of their ids, so one mark for each start is enough. */
  readonly #marks: StoredMap<Marks>;
  /** A ring of the latest ids of other events, which a mute or an escalation can put out of order. */
  readonly #ring: StoredMap<[number: number, id: string]>;
  readonly #ids = new Set<string>();
  #count = 0;

  constructor(stored: StateReader) {
    this.#marks = new StoredMap('gateways', stored);
    this.#ring = new StoredMap('ids', stored);
    for (const [number, id] of this.#ring.values()) {
      this.#ids.add(id);
      this.#count = Math.max(this.#count, number + 1);
    }
  }

  get parts() {
    return [this.#marks, this.#ring];
  }

  hasHeard(gateway: string): boolean {
    return this.#marks.get(gateway) !== undefined;
  }

  /** Whether the event has not been seen before. It is remembered from now on. */
  isNew({ id, gateway, kind }: DerivedEvent): boolean {
    const dash = id.lastIndexOf('-');
    const count = Number(id.slice(dash + 1));
    if (kind !== 'reading' || dash < 0 || !Number.isSafeInteger(count))
      return this.#remember(`${gateway}/${id}`);

    const seed = id.slice(0, dash);
    let marks = this.#marks.get(gateway) ?? [];
    const mark = marks.find(([known]) => known === seed);
    if (mark && count <= mark[1]) return false;
    if (mark && mark === marks[0]) mark[1] = count;
    else marks = [[seed, count], ...marks.filter((other) => other !== mark).slice(0, STARTS_REMEMBERED - 1)];
    this.#marks.set(gateway, marks);
    return true;
  }

  #remember(id: string): boolean {
    if (this.#ids.has(id)) return false;
    const place = String(this.#count % IDS_REMEMBERED);
    this.#ids.delete(this.#ring.get(place)?.[1] ?? '');
    this.#ids.add(id);
    this.#ring.set(place, [this.#count++, id]);
    return true;
  }
}
