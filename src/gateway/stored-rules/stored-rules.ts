import { GATEWAY_RULE } from '../../model/derived-event.js';
import { isoTime } from '../../model/iso-time.js';
import { Problem } from '../../model/problem.js';
import { StateGroup, type StatefulPart, type StateReader } from '../../model/state.js';
import { didYouMean } from '../../model/suggestion.js';
import { StoredMap } from '../../store/stored-map.js';
import type { RuleChange, StoredRule } from '../contract.js';
import type { Unstamped } from '../event-maker.js';
import type { Setup } from '../setup.js';
import { compileStored, notInForce, refuseTaken, withStoredRules } from './compile.js';

/** No rule is stored under the name. */
export class NotStored extends Problem {}

/** The alerts and rules that were given at run time. `files` is always the setup of the files alone. */
export class StoredRules {
  readonly state: StatefulPart;
  readonly #rules: StoredMap<StoredRule>;
  /** The names for which a fault is open. */
  readonly #faults: StoredMap<true>;

  constructor(read: StateReader) {
    this.#rules = new StoredMap('gateway.rules', read);
    this.#faults = new StoredMap('gateway.rule_faults', read);
    this.state = new StateGroup([this.#rules, this.#faults]);
  }

  /** The setup in force. */
  over(files: Setup): Setup {
    return withStoredRules(files, this.#rules.values());
  }

  /**
   * Stores or deletes a rule, once `apply` has put the new setup in force. Returns the event to log, unless the rule
   * was there already. If a check or `apply` throws, nothing has changed.
   */
  change(
    files: Setup,
    { name, rule, by }: RuleChange,
    now: number,
    apply: (setup: Setup) => void,
  ): Unstamped | undefined {
    if (files.config.fleet)
      throw new Problem("a fleet's workers must all have the same rules; change the files and reload");
    const before = this.#rules.get(name);
    const others = this.#rules.values().filter((other) => other !== before);
    const done = (what: string) => `${(rule ?? before)!.kind} "${name}" ${what}${by ? ` by ${by}` : ''}`;
    if (!rule) {
      if (!before) {
        refuseTaken(files, name);
        const names = others.map((other) => other.name);
        throw new NotStored(`no rule is stored under "${name}"${didYouMean(name, names)}`);
      }
      apply(withStoredRules(files, others));
      this.#rules.delete(name);
      return { rule: name, kind: 'deleted', by, message: done('deleted') };
    }
    const stored = { name, ...rule, by, time: isoTime(now) };
    checkLimits(files, stored, before ? 0 : others.length + 1);
    compileStored(files, stored);
    if (before?.kind === rule.kind && before.text === rule.text) return undefined;
    apply(withStoredRules(files, [...others, stored]));
    this.#rules.set(name, stored);
    const message = done(before ? 'changed' : 'added');
    return { rule: name, kind: 'defined', values: { text: rule.text }, by, message };
  }

  /** A fault for each rule that `setup` is the first to leave out, and the end of each that no longer holds. */
  takeNotices({ stored = [] }: Setup): Unstamped[] {
    const notices: Unstamped[] = [];
    const tell = (kind: 'fault' | 'cleared', name: string, message: string) =>
      notices.push({ rule: GATEWAY_RULE, kind, values: { stored: name }, message });
    for (const [name] of this.#faults.entries()) {
      const rule = stored.find((each) => each.name === name);
      if (rule?.problem) continue;
      this.#faults.delete(name);
      tell('cleared', name, `the stored rule "${name}" ${rule ? 'is in force again' : 'has been deleted'}`);
    }
    for (const rule of stored) {
      if (!rule.problem || this.#faults.get(rule.name)) continue;
      this.#faults.set(rule.name, true);
      tell('fault', rule.name, notInForce(rule)!);
    }
    return notices;
  }
}

/** Only a new text is held to the limits, so that lowering one takes no rule out of force. */
function checkLimits({ config: { limits } }: Setup, { name, text }: StoredRule, count: number): void {
  if (name.length > limits.name)
    throw new Problem(`a name may have at most ${limits.name} characters (limits.name)`);
  if (Buffer.byteLength(text) > limits.stored_rule_size)
    throw new Problem(`a rule may have at most ${limits.stored_rule_size} bytes (limits.stored_rule_size)`);
  if (count > limits.stored_rules)
    throw new Problem(
      `at most ${limits.stored_rules} rules can be stored (limits.stored_rules); delete one first`,
    );
}
