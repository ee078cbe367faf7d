import type { DraftEvent } from './contract.js';
import type { RuleBookEntry } from './rules/rule-book.js';
import type { Holding } from './state/holding.js';
import type { Window } from './windows/window.js';

/** What an input, a timer or a report may cost, with all the ticks that it causes at the same instant. */
export class Budget {
  #byRule: Map<RuleBookEntry, number> | undefined;

  constructor(public rows: number) {}

  /** Counts a firing. Each rule has the limit to itself, so that many rules firing once are no runaway. */
  charge(rule: RuleBookEntry, limit: number): void {
    const firings = (this.#byRule?.get(rule) ?? 0) + 1;
    if (firings > limit) throw new Overrun(`did not settle within ${limit} firings (limits.firings)`, rule);
    (this.#byRule ??= new Map()).set(rule, firings);
  }

  /** The rule that has fired most, if that is at least `often`. */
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
    /** What happened, naming the key under `limits:`. */
    message: string,
    /** `undefined` if the input alone is to blame. */
    readonly culprit: RuleBookEntry | undefined,
  ) {
    super(message);
  }
}

export interface DraftWithOrigin {
  readonly draft: DraftEvent;
  readonly rule: RuleBookEntry | undefined;
  /** Of a graph that a sequence made. */
  readonly interval?: readonly [start: number, end: number];
}

/** One tick in progress. Nothing in it counts until it has ended well. */
export class Tick {
  readonly drafts: DraftWithOrigin[] = [];
  /** The holds on facts that last one tick, and the `[NOW]` windows that have an event. */
  passing: Holding[] | undefined = undefined;
  passingWindows: Window[] | undefined = undefined;
  /** The windows that report in it. */
  reports: readonly Window[] | undefined = undefined;
  /** The update rule that is firing. */
  firing: RuleBookEntry | undefined = undefined;
  /** Faults that do not undo it. */
  complaints: { readonly rule: RuleBookEntry | undefined; readonly message: string }[] | undefined =
    undefined;

  constructor(
    readonly time: number,
    readonly budget: Budget,
  ) {}

  /** The hold ends with this tick. */
  pass(holding: Holding): void {
    if (this.passing) this.passing.push(holding);
    else this.passing = [holding];
  }

  complain(message: string): void {
    if (!this.complaints?.some(({ rule }) => rule === this.firing))
      (this.complaints ??= []).push({ rule: this.firing, message });
  }
}
