import { LIMIT, MINUTE } from './site.js';

const RAMP = 4 * MINUTE;

/** The true temperature around one probe. */
export class Room {
  /** The stretches in which it is truly above the limit, in true time. */
  excursions = [];

  constructor(random, from, until, count) {
    for (let start = from; count > 0; count--) {
      start += random.between(0, (until - start) / count);
      const end = Math.min(until, start + random.pick([3, 15, 45, 90]) * MINUTE * (0.5 + random.next()));
      if (end > start) this.excursions.push({ from: start, until: Math.round(end) });
      start = Math.round(end) + 3 * RAMP;
      if (start >= until) break;
    }
  }

  /** It is 4 °C, rises through the limit at an excursion's start, and falls through it at its end. */
  temperature(time) {
    const depths = this.excursions.map(({ from, until }) => Math.min(time - from, until - time) / RAMP);
    return LIMIT + 4 * Math.max(-1, Math.min(1, Math.max(...depths)));
  }
}
