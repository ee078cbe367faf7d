import type { Overrun } from './budget.js';
import type { RuleBookEntry } from './rules/rule-book-entry.js';

/**
 * The rules that one tick is being run without. A rule that fires on a runaway's facts may pass a budget before the
 * runaway does. So when a rule is found that had fired before an earlier culprit's overrun, that culprit is let back in.
 */
export class Culprits {
  readonly overruns = new Map<RuleBookEntry, Overrun>();
  /** Each pair of rules is tried once, so that the search ends. */
  readonly #tried = new Set<string>();

  add(overrun: Overrun): void {
    const found = [overrun, ...(overrun.circumstances.others ?? [])];
    for (const { culprit, circumstances } of found) {
      if (circumstances.noRoom) continue;
      for (const [earlier, { circumstances }] of this.overruns) {
        const pair = `${earlier.id} ${culprit!.id}`;
        if (!circumstances.after?.includes(culprit!) || this.#tried.has(pair)) continue;
        this.#tried.add(pair);
        this.overruns.delete(earlier);
      }
    }
    for (const each of found) this.overruns.set(each.culprit!, each);
  }
}
