import { DAY } from '../../model/duration.js';
import type { StateReader } from '../../model/state.js';
import { StoredMap } from '../stored-map.js';

/** A shorter time between two commits is believed, since it costs a long history little if it is wrong. */
const LEAST_LEAP = 31 * DAY;

interface Leap {
  readonly from: number;
  readonly until: number;
}

/**
 * The long stretches of time that passed between one commit and the next. The gateway may have been off, but its clock
 * may as well have been wrong before or after, and the two look alike. So a leap makes no record older.
 */
export class Leaps {
  readonly state: StoredMap<Leap>;
  #last: number | undefined;

  constructor(read: StateReader, lastCommit: number | undefined) {
    this.state = new StoredMap('store.leaps', read);
    this.#last = lastCommit;
  }

  /** Takes the time of each commit. A clock that is set back undoes as much of a leap as it goes back over. */
  note(time: number): void {
    const last = this.#last ?? time;
    this.#last = time;
    if (time - last > LEAST_LEAP) this.state.set(String(last), { from: last, until: time });
    if (time >= last) return;
    for (const [key, { from, until }] of this.state.entries()) {
      if (from >= time) this.state.delete(key);
      else if (until > time) this.state.set(key, { from, until: time });
    }
  }

  /** The time that lies `length` before `now`, if leaps are not counted. */
  before(now: number, length: number): number {
    let time = now - length;
    for (const { from, until } of this.state.values().sort((a, b) => b.from - a.from))
      if (until > time) time -= until - from;
    return time;
  }
}
