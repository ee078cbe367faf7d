import type { Term } from '../../rdf/term.js';
import type { Rule } from '../../sparql/algebra.js';

/** After this many faults a rule is suspended until a reload. */
export const STRIKES = 3;

/** A match that has come or gone since a window's last report. `reported` is its count in that report. */
export interface Unreported {
  readonly bindings: ReadonlyMap<string, Term>;
  readonly reported: number;
}

/** What is stored of a rule. */
export class RuleRecord {
  strikes = 0;
  /** Whether the rule is out of the network, because its nodes would pass a budget on the present facts. */
  waiting = false;
  unreported: readonly Unreported[] = [];
  live = true;
  dirty = false;
  saved = false;

  constructor(
    /** The id stays the same for as long as the rule's meaning does. */
    readonly id: string,
    readonly written: Pick<Rule, 'name' | 'named' | 'text'>,
  ) {}
}

export class RuleBookEntry extends RuleRecord {
  firings = 0;
  /** The rule's place in the order of firing and reporting. */
  rank = 0;
  /** By how many facts its firings have grown the workspace since the engine started. */
  factsAdded = 0;
  /** Whether the rule is new or changed, and has yet to fire on what it matches. */
  fresh = false;
  /** Whether the rule is an alert's that an earlier release had suspended. It has missed matches, and so is fresh. */
  revived = false;

  constructor(
    id: string,
    public rule: Rule,
  ) {
    super(id, rule);
  }

  /** The name that stands as `rule` in the rule's events. */
  get label(): string {
    return this.rule.reportsAs ?? this.rule.name;
  }

  get ofAlert(): boolean {
    return this.rule.ofAlert === true;
  }

  /** Whether the entry is running, and its nodes would do for this rule just as they are. */
  runsAs({ name, named, text, ofAlert }: Rule): boolean {
    const { rule } = this;
    const same = name === rule.name && named === rule.named && text === rule.text && ofAlert === rule.ofAlert;
    return same && !this.waiting && !this.suspended;
  }

  get suspended(): boolean {
    return this.strikes >= STRIKES;
  }
}
