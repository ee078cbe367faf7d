import type { Budget } from './budget.js';
import type { RuleBookEntry } from './rules/rule-book-entry.js';

/**
 * A firing, with the firing that gave it its match, and so on back to the input. A rule that is in a loop comes again and
 * again in such a chain. A rule that only fires on the loop's facts comes once, at the end.
 */
export class Cause {
  /** How many firings of alerts' rules the chain ends with. */
  readonly alertFirings: number;

  constructor(
    readonly budget: Budget,
    /** This is `undefined` for the input itself. */
    readonly rule?: RuleBookEntry,
    readonly parent?: Cause,
  ) {
    this.alertFirings = rule?.ofAlert ? (parent?.alertFirings ?? 0) + 1 : 0;
  }

  /** Counts the chain's firings by rule, latest first. Alerts, and rules that are left out already, are not counted. */
  firings(): Map<RuleBookEntry, number> {
    const counts = new Map<RuleBookEntry, number>();
    for (let { rule, parent } = this as Cause; ; { rule, parent } = parent) {
      if (rule && !rule.ofAlert && !this.budget.leavesOut(rule))
        counts.set(rule, (counts.get(rule) ?? 0) + 1);
      if (!parent) return counts;
    }
  }

  /** Gives the rule that comes most often in the chain, if any comes twice. */
  looping(): RuleBookEntry | undefined {
    return largest(this.firings(), 1);
  }
}

/** Gives the first key with the largest amount, provided that this is more than `least`. */
export function largest<Key>(amounts: Iterable<readonly [Key, number]>, least = 0): Key | undefined {
  let found: Key | undefined;
  for (const [key, amount] of amounts) if (amount > least) [found, least] = [key, amount];
  return found;
}
