import { Problem } from '../../model/problem.js';
import { literal, type Term } from '../../rdf/term.js';
import { rg } from '../../rdf/vocabulary.js';
import { RowsExceeded } from '../../rete/network.js';
import type { Node } from '../../rete/node.js';
import type { PlanEnvironment } from '../../rete/planner/context.js';
import { plannable, planQuery, planUpdate, type RulePlan } from '../../rete/planner/rule-plan.js';
import { QuadRouter } from '../../rete/quad-router.js';
import type { Operation, Query, Where, WindowClause } from '../../sparql/algebra.js';
import { dependsOnOrder, type Edit, type Editor } from '../editor.js';
import { plainEnvironment } from '../environment.js';
import { Matcher } from '../matcher.js';
import type { EngineState } from '../state/engine-state.js';
import { Overrun, type Tick } from '../tick.js';
import { showDefinition } from '../windows/definition.js';
import type { Window } from '../windows/window.js';
import { compileReport } from './draft-events.js';
import { Reporter } from './reporter.js';
import type { RuleBook, RuleBookEntry } from './rule-book.js';

export interface NetworkParts {
  readonly state: EngineState;
  readonly book: RuleBook;
  readonly editor: Editor;
  readonly now: () => Term;
}

interface Updater {
  readonly entry: RuleBookEntry;
  readonly rank: number;
  readonly plan: RulePlan;
  readonly edit: Edit;
  readonly ordered: boolean;
  queued: boolean;
}

/** An operation with no WHERE has one match, for as long as it is loaded. */
const ONCE: Where = { pattern: { kind: 'bgp', triples: [] }, dataset: undefined, windows: [] };

/** Rows that each changed triple may cost on top of the budget, so that a large input is not taken for a runaway. */
const ROWS_FOR_EACH_TRIPLE = 8;

export const isQuery = (operation: Operation): operation is Query => 'streamOperator' in operation;
export const whereOf = (operation: Operation): Where => ('windows' in operation ? operation : ONCE);

/** All the rules in force, in one network. It runs stages 2 and 3 of a tick (see docs/reference/rules.md). */
export class RuleNetwork {
  readonly matcher: Matcher;
  readonly plans = new Map<RuleBookEntry, RulePlan>();
  /** Whether rows have moved in this tick. If not, the network need not be rebuilt when the tick is undone. */
  disturbed = false;

  readonly #parts: NetworkParts;
  readonly #reporters: Reporter[] = [];
  readonly #windowed: Reporter[];
  readonly #views = new Map<Window, { union?: QuadRouter; events?: QuadRouter }>();
  #agenda: Updater[] = [];
  #changed: Reporter[] = [];
  /** The reporters in `#changed` that must report because one of their windows does. */
  readonly #due = new Set<Reporter>();
  /** The reporters whose unreported matches this tick may have changed. */
  readonly #drifted = new Set<Reporter>();

  /** Plans the rules. Throws `Problem` for one that cannot be planned. */
  constructor(parts: NetworkParts, reasoning: 'none' | 'rdfs') {
    this.#parts = parts;
    this.matcher = new Matcher(reasoning);
    const entries = parts.book.entries.filter((entry) => !entry.suspended);
    entries
      .toSorted((a, b) => b.rule.priority - a.rule.priority)
      .forEach((entry, rank) => this.#plan(entry, rank));
    this.#windowed = this.#reporters.filter((reporter) => reporter.windows.length > 0);
  }

  /** Fills the network from the state. No rule fires on what is there, until `wake` lets the fresh ones do so. */
  load(): void {
    const { workspace, latest, windows, latched, options } = this.#parts.state;
    const { matcher } = this;
    const { network } = matcher;
    workspace.connect(matcher);
    latest.listener = matcher.router.reads(rg.latest)
      ? (quad, weight) => matcher.router.feed(quad, weight)
      : undefined;
    if (latest.listener) for (const quad of latest.quads()) latest.listener(quad, 1);
    for (const window of windows.all()) {
      window.connect(this.#views.get(window)?.union, this.#views.get(window)?.events);
    }

    // Only nodes that fresh rules alone use count against the limit: the others held their rows before.
    const fresh = new Set(
      [...this.plans.keys()].filter((entry) => entry.fresh).map((entry) => entry.rule.name),
    );
    for (const node of network.nodes()) node.metered = [...node.users].every((user) => fresh.has(user));
    network.allowance =
      fresh.size > 0 ? options.limits.rows + network.entered * ROWS_FOR_EACH_TRIPLE : Infinity;
    latched.during(() => this.#propagate(undefined));
    for (const node of network.nodes()) node.metered = true;
    network.entered = 0;

    for (const [entry, { matches }] of this.plans) {
      if (entry.fresh) matches.holdBack();
      else matches.take();
    }
    for (const rule of [...this.#agenda, ...this.#changed]) rule.queued = false;
    [this.#agenda, this.#changed] = [[], []];
    for (const reporter of this.#reporters) reporter.recall(reporter.entry.unreported);
  }

  /** Lets fresh rules fire on what they matched when they were loaded. */
  wake(): void {
    this.disturbed = true;
    this.matcher.network.entered += this.#parts.state.workspace.size;
    for (const [entry, { matches }] of this.plans) if (entry.fresh) matches.wake();
  }

  /** Fires update rules until none has a new match, and then lets the queries report. */
  settle(tick: Tick): void {
    const { network } = this.matcher;
    const { budget } = tick;
    network.allowance = budget.rows + network.entered * ROWS_FOR_EACH_TRIPLE;
    this.#propagate(tick);
    while (this.#agenda.length > 0) this.#fire(this.#takeFirst(), tick);
    budget.rows = Math.min(budget.rows, network.allowance);
    network.entered = 0;
    if (tick.reports) this.#queueReports(tick.reports);
    tick.reports = undefined;
    if (this.#changed.length > 0) this.#report(tick);
  }

  /** Stores each query's unreported matches. Call it after a tick that ended without an error. */
  remember(): void {
    if (this.#drifted.size === 0) return;
    for (const reporter of this.#drifted) {
      const { entry } = reporter;
      if (entry.unreported.length === 0 && !reporter.plan.matches.changed) continue;
      entry.unreported = reporter.unreported();
      this.#parts.book.touch(entry);
    }
    this.#drifted.clear();
  }

  #fire(updater: Updater, tick: Tick): void {
    const { entry, plan, edit } = updater;
    const { state } = this.#parts;
    const { limits } = state.options;
    const rows = plan.matches.take().appeared;
    if (rows.length === 0) return;
    if (rows.length > 1 && updater.ordered) rows.sort(plan.compare);

    tick.budget.charge(entry, limits.firings);
    const [facts, timers] = [state.workspace.size, state.timers.size];
    entry.firings++;
    tick.firing = entry;
    let inserted = 0;
    try {
      inserted = edit(rows, tick);
    } catch (error) {
      // Graph management, such as a COPY from a graph that is not there, changes nothing when it fails.
      if (!(error instanceof Problem)) throw error;
      tick.complain(error.message);
    }
    tick.firing = undefined;
    checkRoom(state, facts, timers, entry);
    if ((this.matcher.network.allowance -= inserted) < 0) {
      throw new Overrun(
        `inserted more than ${limits.rows} triples at one instant (limits.rows)`,
        tick.budget.busiest(2) ?? entry,
      );
    }
    this.#propagate(tick);
    if (entry.rule.noLoop) plan.matches.take();
  }

  #propagate(tick: Tick | undefined): void {
    const { limits } = this.#parts.state.options;
    const { network } = this.matcher;
    const { held, allowance } = network;
    this.disturbed = true;
    try {
      this.matcher.propagate();
    } catch (error) {
      if (!(error instanceof RowsExceeded)) throw error;
      // If a rule has been looping, that rule is to blame, and not the join that happened to pass the limit.
      const looping = allowance * 2 < limits.rows ? tick?.budget.busiest(4) : undefined;
      const where = looping ? '' : `, in its ${error.node.description}`;
      throw new Overrun(
        `made more than ${limits.rows} rows at one instant${where} (limits.rows)`,
        looping ?? this.#ownerOf(error.node),
      );
    }
    if (tick && network.held > limits.memory && network.held > held) {
      const largest = [...network.nodes()].reduce((a, b) => (b.operator.size > a.operator.size ? b : a));
      throw new Overrun(
        `brought the rules' memories to more than ${limits.memory} rows (limits.memory)`,
        this.#ownerOf(largest),
      );
    }
  }

  /** Picks the rule to blame for a node. A fresh rule comes first, since the others have run well without it. */
  #ownerOf(node: Node): RuleBookEntry | undefined {
    if (node.network !== this.matcher.network) return undefined;
    const users = [...this.plans.keys()].filter((entry) => node.users.has(entry.rule.name));
    return users.find((entry) => entry.fresh) ?? users[0];
  }

  #takeFirst(): Updater {
    const agenda = this.#agenda;
    let first = 0;
    for (let index = 1; index < agenda.length; index++)
      if (agenda[index]!.rank < agenda[first]!.rank) first = index;
    const updater = agenda[first]!;
    agenda[first] = agenda[agenda.length - 1]!;
    agenda.pop();
    updater.queued = false;
    return updater;
  }

  #queueReports(windows: readonly Window[]): void {
    for (const reporter of this.#windowed) if (reporter.reportsWith(windows)) this.#queue(reporter, true);
  }

  #queue(reporter: Reporter, due: boolean): void {
    if (reporter.comparesReports) this.#drifted.add(reporter);
    if (due) this.#due.add(reporter);
    if (!reporter.queued) this.#changed.push(reporter);
    reporter.queued = true;
  }

  #report(tick: Tick): void {
    const changed = this.#changed;
    if (changed.length > 1) changed.sort((a, b) => b.rank - a.rank);
    for (let reporter = changed.pop(); reporter; reporter = changed.pop()) {
      const { matches } = reporter.plan;
      reporter.queued = false;
      const due = reporter.windows.length > 0 && this.#due.delete(reporter);
      if (due || (reporter.continuous && matches.changed)) reporter.report(tick);
      else if (!reporter.comparesReports) matches.take();
    }
  }

  #plan(entry: RuleBookEntry, rank: number): void {
    const { state, editor, now } = this.#parts;
    const { operation, name } = entry.rule;
    const environment: PlanEnvironment = {
      ...plainEnvironment(this.matcher.router),
      window: (clause, view) => this.#feedOf(clause, view),
      now,
      fresh: () => literal(state.names.next()),
      memory: state.latched.of(entry.id),
      timezone: state.options.timezone,
    };
    const request = { network: this.matcher.network, environment, name };

    if (isQuery(operation)) {
      const query = plannable(operation);
      const plan = planQuery(query, { ...request, onChange: () => this.#queue(reporter, false) });
      const report = compileReport(entry, query, plan, state);
      const reporter: Reporter = new Reporter(entry, rank, plan, query, state.windows, report);
      this.#reporters.push(reporter);
      this.plans.set(entry, plan);
    } else {
      const onChange = () => {
        if (!updater.queued) this.#agenda.push(updater);
        updater.queued = true;
      };
      const plan = planUpdate(whereOf(operation), { ...request, onChange });
      const edit = editor.compile(operation, plan.columns);
      const updater: Updater = { entry, rank, plan, edit, ordered: dependsOnOrder(operation), queued: false };
      this.plans.set(entry, plan);
    }
  }

  #feedOf(clause: WindowClause, view: 'union' | 'events') {
    const window = this.#parts.state.windows.of(clause);
    const views = this.#views.get(window) ?? {};
    this.#views.set(window, views);
    return {
      id: showDefinition(window.definition),
      router: (views[view] ??= new QuadRouter(this.matcher.network)),
    };
  }
}

/** Throws if the workspace or the timers are past their limit and have grown from `facts` or `timers`. */
export function checkRoom(state: EngineState, facts: number, timers: number, culprit?: RuleBookEntry): void {
  const { limits } = state.options;
  if (state.workspace.size > limits.facts && state.workspace.size > facts) {
    throw new Overrun(
      `would bring the workspace to more than ${limits.facts} triples (limits.facts)`,
      culprit,
    );
  }
  if (state.timers.size > limits.timers && state.timers.size > timers) {
    throw new Overrun(`would set more than ${limits.timers} timers (limits.timers)`, culprit);
  }
}
