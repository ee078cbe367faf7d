import { GATEWAY_RULE } from '../model/derived-event.js';
import { dateTimeLiteral } from '../rdf/xsd/literals.js';
import type { DraftEvent } from './contract.js';
import type { Editor } from './editor.js';
import { STRIKES, type RuleBook, type RuleBookEntry } from './rules/rule-book.js';
import { RuleNetwork, whereOf, type NetworkParts } from './rules/rule-network.js';
import type { EngineState } from './state/engine-state.js';
import { Budget, Overrun, Tick, type DraftWithOrigin } from './tick.js';

/** A fault that every input would raise again is raised once in this long. */
const REPEAT_FAULT_AFTER = 3_600_000;

/** Runs ticks, each whole or not at all, and keeps the network in step with the state. */
export class Ticker {
  network!: RuleNetwork;
  reasoning: 'none' | 'rdfs' = 'none';
  ticks = 0;
  /** Is called with each graph that a registered CONSTRUCT has made. */
  onStreamed: (made: DraftWithOrigin, budget: Budget) => void = () => {};

  readonly #events: DraftEvent[] = [];
  #time = 0;
  /** Whether the network no longer matches the state, since a tick was undone. */
  #stale = false;
  readonly #parts: NetworkParts;

  constructor(state: EngineState, book: RuleBook, editor: Editor) {
    this.#parts = { state, book, editor, now: () => dateTimeLiteral(this.#time) };
  }

  budget(): Budget {
    return new Budget(this.#parts.state.options.limits.rows);
  }

  takeEvents(): DraftEvent[] {
    return this.#events.length === 0 ? [] : this.#events.splice(0);
  }

  /** Builds the network from the rule book and the state. Nothing fires. */
  rebuild(time: number, reasoning = this.reasoning): void {
    const { state, book } = this.#parts;
    this.reasoning = reasoning;
    this.#time = time;
    this.#stale = true;
    const running = book.entries.filter((entry) => !entry.suspended);
    state.windows.use(
      running.flatMap((entry) => whereOf(entry.rule.operation).windows),
      time,
    );
    this.network = new RuleNetwork(this.#parts, this.reasoning);
    this.network.load();
    this.#stale = false;
  }

  /**
   * Runs one tick, which begins with `change`. If it returns an error, the state is as it was before, and the caller
   * must call `recover` before the next tick.
   */
  attempt(time: number, budget: Budget, change: (tick: Tick) => void): Error | undefined {
    const { undoLog, workspace } = this.#parts.state;
    const tick = new Tick(time, budget);
    const before = this.network;
    before.disturbed = false;
    this.#time = time;
    try {
      change(tick);
      this.network.settle(tick);
      while (tick.passing || tick.passingWindows) {
        const { passing, passingWindows } = tick;
        tick.passing = tick.passingWindows = undefined;
        if (passing) for (const holding of passing) workspace.release(holding);
        if (passingWindows) for (const window of passingWindows) window.run(time);
        this.network.settle(tick);
      }
    } catch (error) {
      undoLog.undo();
      this.#stale ||= before.disturbed || before !== this.network;
      return error as Error;
    }
    undoLog.keep();
    this.#conclude(tick);
    return undefined;
  }

  /** Rebuilds the network after an undone tick. `useUp` makes changes that must still happen; no rule sees them. */
  recover(time: number, useUp?: () => void): void {
    useUp?.();
    if (this.#stale || useUp) this.rebuild(time);
    this.#parts.state.undoLog.keep();
  }

  /** Raises the fault for a tick that was undone, and returns its message. `outcome` says what became of its cause. */
  blame(error: Error, time: number, outcome: string, suspend = false): string {
    const culprit = error instanceof Overrun ? error.culprit : undefined;
    if (!culprit) {
      const message = `${error instanceof Overrun ? 'a change' : 'internal error:'} ${error.message}; ${outcome}`;
      this.#raiseSeldom(undefined, message, time);
      return message;
    }
    culprit.strikes = suspend ? STRIKES : culprit.strikes + 1;
    this.#parts.book.touch(culprit);
    const suspension = culprit.suspended ? ', and the rule is suspended until a reload' : '';
    const message = `rule ${JSON.stringify(culprit.rule.name)} ${error.message}; ${outcome}${suspension}`;
    this.#events.push({ time, rule: culprit.label, kind: 'fault', message });
    this.#stale = true;
    return message;
  }

  #conclude(tick: Tick): void {
    this.ticks++;
    this.network.remember();
    for (const made of tick.drafts) {
      this.#events.push(made.draft);
      if (made.draft.stream) this.onStreamed(made, tick.budget);
    }
    if (tick.complaints)
      for (const { rule, message } of tick.complaints) this.#raiseSeldom(rule, message, tick.time);
  }

  #raiseSeldom(rule: RuleBookEntry | undefined, message: string, time: number): void {
    const subject = rule?.id ?? message.replace(/"[^]*/, '');
    const { lastRaised } = this.#parts.state;
    for (const [key, raised] of lastRaised)
      if (Math.abs(time - raised) >= REPEAT_FAULT_AFTER) lastRaised.delete(key);
    if (lastRaised.has(subject)) return;
    lastRaised.set(subject, time);
    this.#events.push({ time, rule: rule?.label ?? GATEWAY_RULE, kind: 'fault', message });
  }
}
