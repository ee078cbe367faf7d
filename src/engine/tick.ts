import type { Budget } from './budget.js';
import type { Cause } from './cause.js';
import type { DraftEvent } from './contract.js';
import type { RoomLimit } from './limits.js';
import type { RuleBookEntry } from './rules/rule-book-entry.js';
import type { Holding } from './state/holding.js';
import type { UndoLog } from './state/undo-log.js';
import type { Window } from './windows/window.js';

export interface DraftWithOrigin {
  readonly draft: DraftEvent;
  readonly rule: RuleBookEntry | undefined;
  /** The report that made this graph. */
  readonly cause?: Cause | undefined;
  /** When the sequence that made this graph began and ended, if one did. */
  readonly interval?: readonly [start: number, end: number];
}

const UNCHECKED = () => {};
const uncount = (rule: RuleBookEntry, firings: number) => void (rule.firings -= firings);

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
  /** The latest firing, or else what caused the tick at this instant. */
  cause: Cause | undefined = undefined;
  /** The limits at which something new has been refused. */
  refused: RoomLimit[] | undefined = undefined;
  /** Is called when the rules have settled, and may still throw. */
  verify: (() => void) | undefined = undefined;
  /** Faults that are raised without undoing the tick. */
  complaints: { readonly rule: RuleBookEntry | undefined; readonly message: string }[] | undefined =
    undefined;

  /** Throws `Overrun` if the budget has been used up. The network sets it before any rule fires. */
  checkBudget: (cause: Cause | undefined) => void = UNCHECKED;

  constructor(
    readonly time: number,
    readonly budget: Budget,
    /** The size of the workspace before the tick. */
    readonly factsBefore: number,
    private readonly undoLog: UndoLog,
  ) {}

  countFirings(rule: RuleBookEntry, firings: number): void {
    rule.firings += firings;
    this.undoLog.record(uncount, rule, firings);
  }

  /** Counts memory that a rule takes as it fires or reports, and throws as soon as that is too much. */
  grow(rule: RuleBookEntry | undefined, bytes: number): void {
    if (!rule) return;
    this.budget.charge(rule, 'growth', bytes);
    if (this.budget.growth < 0) this.checkBudget(this.cause);
  }

  refuse(limit: RoomLimit): void {
    if (!this.refused?.includes(limit)) (this.refused ??= []).push(limit);
  }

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
