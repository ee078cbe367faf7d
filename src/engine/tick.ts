import type { DraftEvent } from './contract.js';
import type { RuleBookEntry } from './rules/rule-book.js';
import type { Holding } from './state/holding.js';
import type { Window } from './windows/window.js';

/** What one input, timer or window report may cost, together with all the ticks that it causes at that instant. */
export class Budget {
  #byRule: Map<RuleBookEntry, number> | undefined;

  constructor(public rows: number) {}

  /** Counts a firing. The limit applies to each rule separately, so many rules that fire once do not pass it. */
  charge(rule: RuleBookEntry, limit: number): void {
    const firings = (this.#byRule?.get(rule) ?? 0) + 1;
    if (firings > limit) throw new Overrun(`did not settle within ${limit} firings (limits.firings)`, rule);
    (this.#byRule ??= new Map()).set(rule, firings);
  }

  /** Gives the rule that has fired most, provided that it has fired at least `often` times. */
  busiest(often = 1): RuleBookEntry | undefined {
    let busiest: RuleBookEntry | undefined;
    let most = often - 1;
    for (const [rule, firings] of this.#byRule ?? []) if (firings > most) [busiest, most] = [rule, firings];
    return busiest;
  }
}

/** A limit has been passed, and the tick must be undone. */
export class Overrun extends Error {
  constructor(
    /** The message says what happened, and names the key under `limits:`. */
    message: string,
    /** The rule to blame, or `undefined` if the input alone passed the limit. */
    readonly culprit: RuleBookEntry | undefined,
  ) {
    super(message);
  }
}

export interface DraftWithOrigin {
  readonly draft: DraftEvent;
  readonly rule: RuleBookEntry | undefined;
  /** When the sequence that made this graph began and ended, if one did. */
  readonly interval?: readonly [start: number, end: number];
}

/** One tick in progress. Its draft events are passed on only if it ends without an error. */
export class Tick {
  readonly drafts: DraftWithOrigin[] = [];
  /** What ends with this tick: the holdings of facts that last one tick, and the events of `[NOW]` windows. */
  passing: Holding[] | undefined = undefined;
  passingWindows: Window[] | undefined = undefined;
  /** The windows that report in this tick. */
  reports: readonly Window[] | undefined = undefined;
  /** The update rule that is firing. */
  firing: RuleBookEntry | undefined = undefined;
  /** Faults that are raised without undoing the tick. */
  complaints: { readonly rule: RuleBookEntry | undefined; readonly message: string }[] | undefined =
    undefined;

  constructor(
    readonly time: number,
    readonly budget: Budget,
  ) {}

  /** Has the holding released at the end of this tick. */
  pass(holding: Holding): void {
    if (this.passing) this.passing.push(holding);
    else this.passing = [holding];
  }

  complain(message: string): void {
    if (!this.complaints?.some(({ rule }) => rule === this.firing))
      (this.complaints ??= []).push({ rule: this.firing, message });
  }
}
