import { GATEWAY_RULE } from '../../model/derived-event.js';
import { readableDuration } from '../../model/duration.js';
import type { Term } from '../../rdf/term.js';
import type { EngineState } from '../state/engine-state.js';
import { PACE_PERIOD } from '../state/timer-pace.js';
import type { Ownership } from '../state/timers.js';
import type { Ticker } from '../ticker.js';
import { STRIKES } from './rule-book-entry.js';
import type { RuleBook } from './rule-book.js';

/** More at once would take memory just when a runaway has left little. */
const CANCELS_IN_A_TICK = 1000;

/**
 * Stops timers that multiply. Each timer's tick has a budget of its own, so no budget sees such a runaway. The guard
 * counts the firings of each owner's timers in the engine's time, which a replay repeats exactly.
 */
export class TimerGuard {
  readonly #state: EngineState;
  readonly #book: RuleBook;
  readonly #ticker: Ticker;

  constructor(state: EngineState, book: RuleBook, ticker: Ticker) {
    this.#state = state;
    this.#book = book;
    this.#ticker = ticker;
  }

  /** Call it before the soonest timer fires. If it returns false, that timer has been cancelled instead. */
  admits({ owner, spawned }: Ownership, time: number): boolean {
    const { pace, options } = this.#state;
    const most = options.limits.timer_firings;
    const tooMany = pace.passes(owner, time, most);
    if (!tooMany && !spawned) return true;

    const rule = this.#book.entries.find(({ id, suspended }) => id === owner && !suspended);
    if (rule && !tooMany) return true;
    const timers = this.#state.timers.owned((each) => each.owner === owner && (tooMany || each.spawned));
    const fired = `fired more than ${most} times in ${readableDuration(PACE_PERIOD)} (limits.timer_firings)`;
    if (rule) {
      const last = rule.strikes + 1 >= STRIKES;
      const outcome = last ? `; its ${timers.length} timers were cancelled` : '';
      this.#ticker.strike(rule, `set timers that ${fired}${outcome}`, time);
      if (!last) return true;
    } else {
      const why = tooMany ? `they ${fired}` : 'the rule that multiplied them is suspended, changed or gone';
      const message = `${timers.length} timers that belong to no running rule were cancelled, since ${why}`;
      this.#ticker.raise({ time, rule: GATEWAY_RULE, kind: 'fault', message });
    }
    this.#cancel(timers, time);
    return false;
  }

  #cancel(timers: readonly Term[], time: number): void {
    const ticker = this.#ticker;
    for (let first = 0; first < timers.length; first += CANCELS_IN_A_TICK) {
      const cancel = () => {
        for (const timer of timers.slice(first, first + CANCELS_IN_A_TICK)) this.#state.timers.cancel(timer);
      };
      if (ticker.run(time, ticker.budget(), cancel)) ticker.unseen(time, cancel);
    }
  }
}
