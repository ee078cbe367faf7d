import type { Pattern } from '../../sparql/algebra.js';
import type { Conjunction, Placed } from './conjunction.js';
import { graphColumns, isCarried, type ActiveGraph, type PatternContext } from './context.js';
import { isRandom, RANDOM } from './expressions.js';
import { joinAll, starOperand, starsOf, type Joining, type JoinOperand } from './join-order.js';
import { join } from './joins.js';
import { latch } from './latches.js';
import { PathPlanner } from './paths.js';
import type { Planning } from './planning.js';
import { keeping, columnNames, without, type Relation } from './relation.js';
import { applyStep, termEquality, type FilterOrBind } from './steps.js';
import { allAmong, certain, childrenOf, variablesIn, type VariableSet } from './variables.js';
import { showNames } from './wording.js';

/** Plans a pattern that a conjunction could not take apart. `filters` go on the left of an OPTIONAL or MINUS. */
export type BlockPlanner = (pattern: Pattern, context: PatternContext, filters: FilterOrBind[]) => Relation;

/** Builds a conjunction's network. A filter goes as early as its variables are bound, and a BIND as late as it can. */
export class Assembly implements Joining {
  readonly #planning: Planning;
  readonly #conjunction: Conjunction;
  readonly #context: PatternContext;
  /** The steps that have not been applied, in order, each with its position. */
  readonly #waiting: Map<FilterOrBind, number>;
  /** The steps by the variable that they bind. */
  readonly #binders = new Map<string | undefined, FilterOrBind[]>();
  /** The variables that applied BINDs have set. They may be unbound, but no later join can change them. */
  readonly #computed = new Set<string>();

  constructor(planning: Planning, conjunction: Conjunction, context: PatternContext) {
    this.#planning = planning;
    this.#conjunction = conjunction;
    this.#context = context;
    this.#waiting = new Map(conjunction.steps.map((step, position) => [step, position]));
    for (const step of conjunction.steps)
      (this.#binders.get(step.binds) ?? this.#binders.set(step.binds, []).get(step.binds)!).push(step);
  }

  build(planBlock: BlockPlanner): Relation {
    const { triples, paths, blocks, relations } = this.#conjunction;
    const { graphs } = this.#planning;
    const pinned = new Set(
      this.#conjunction.steps.flatMap((step) => termEquality(step.expression)?.name ?? []),
    );

    // Blocks take their filters first, so that the filters drop rows before an OPTIONAL multiplies them.
    const planned = blocks.map((block) => this.#block(block, planBlock));
    const stars = starsOf(triples, pinned).map((star) => {
      const parts = star.map(({ part }) => part);
      const nodes = variablesIn(parts.flatMap(([subject, , object]) => [subject, object]));
      const relation = this.#filtered(
        graphs.star(parts, star[0]!.graph, (...matched) => this.#joinStar(...matched)),
      );
      return { operand: starOperand(star, relation), nodes, graph: star[0]!.graph };
    });
    const anchorsIn = (graph: ActiveGraph) => (name: string) => {
      const star = stars.find((each) => each.graph === graph && each.nodes.has(name));
      return star && keeping(star.operand.relation, [name, ...graphColumns(graph)]);
    };

    const operands: JoinOperand[] = [
      ...relations.map((relation) => ({ relation, small: true })),
      ...stars.map((star) => star.operand),
      ...paths.map(({ part, graph }) => {
        const planner = new PathPlanner(this.#planning, graph);
        return {
          relation: this.#filtered(planner.plan(part.subject, part.path, part.object, anchorsIn(graph))),
        };
      }),
      ...planned,
    ];
    const { graph } = this.#context;
    const lacks = (column: string) => !operands.some(({ relation }) => relation.certain.has(column));
    if (operands.length === 0 || graphColumns(graph).some(lacks))
      operands.push({ relation: graphs.unit(graph), small: true });
    return this.#finish(joinAll(operands, this));
  }

  combine(left: Relation, right: Relation): Relation {
    return this.#filtered(join(this.#planning.builder, left, right));
  }

  enables(names: VariableSet): number {
    return this.#waitingFilters().filter((step) => allAmong(step.needs, names)).length;
  }

  crossProduct(left: Relation, right: Relation): void {
    const [a, b] = [left, right].map((side) =>
      showNames(columnNames(side).filter((name) => !isCarried(name))),
    );
    this.#planning.environment.warn(
      `the patterns with ${a} share no variable with those with ${b}, so every row of one is paired with every row of the other; link them by a variable`,
    );
  }

  #joinStar(parts: Relation[], mayFilter: boolean): Relation {
    if (!mayFilter) return parts.reduce((left, right) => join(this.#planning.builder, left, right));
    return parts.map((part) => this.#filtered(part)).reduce((left, right) => this.combine(left, right));
  }

  #block({ part, graph }: Placed<Pattern>, planBlock: BlockPlanner): JoinOperand {
    let filters: FilterOrBind[] = [];
    if (part.kind === 'optional' || part.kind === 'minus') {
      const bound = certain(part.left);
      filters = this.#waitingFilters().filter((step) => !step.late && allAmong(step.needs, bound));
      for (const step of filters) this.#waiting.delete(step);
    }
    return {
      relation: this.#filtered(planBlock(part, { ...this.#context, graph }, filters)),
      small: isSmall(part),
    };
  }

  #waitingFilters(): FilterOrBind[] {
    return [...this.#waiting.keys()].filter((step) => step.binds === undefined);
  }

  /** Applies every filter that can be, with the BINDs that it needs. */
  #filtered(input: Relation): Relation {
    let relation = input;
    for (const step of this.#waitingFilters()) {
      const chain = this.#chainTo(step, relation);
      if (chain) relation = this.#apply(relation, chain);
    }
    return relation;
  }

  /** Gives `step` and the waiting BINDs that it needs, or `undefined` if the relation lacks their variables. */
  #chainTo(step: FilterOrBind, relation: Relation): Set<FilterOrBind> | undefined {
    const chain = new Set([step]);
    for (const { late, needs } of chain) {
      if (late) return undefined;
      for (const name of needs) {
        if (relation.certain.has(name) || (this.#computed.has(name) && relation.columns.includes(name)))
          continue;
        const binder = this.#binders.get(name)?.find((each) => this.#waiting.has(each));
        if (!binder) return undefined;
        chain.add(binder);
      }
    }
    return chain;
  }

  #apply(input: Relation, steps: ReadonlySet<FilterOrBind>): Relation {
    const ordered = [...steps].sort((a, b) => this.#waiting.get(a)! - this.#waiting.get(b)!);
    for (const step of steps) this.#waiting.delete(step);
    return ordered.reduce((relation, step) => {
      if (step.binds !== undefined) this.#computed.add(step.binds);
      return applyStep(this.#planning, relation, step);
    }, input);
  }

  #finish(joined: Relation): Relation {
    const { environment } = this.#planning;
    const { now } = this.#conjunction;
    const late = new Set<FilterOrBind>();
    const lateNames = new Set<string>();
    for (const step of this.#waiting.keys()) {
      if (!step.late && ![...step.needs].some((name) => lateNames.has(name))) continue;
      late.add(step);
      if (step.binds !== undefined) lateNames.add(step.binds);
    }

    let relation = this.#filtered(joined);
    relation = this.#apply(relation, new Set([...this.#waiting.keys()].filter((step) => !late.has(step))));
    const hold = (column: string, description: string, value: () => ReturnType<typeof environment.now>) => {
      relation = latch(this.#planning, relation, { column, description, eachCopy: column === RANDOM, value });
    };
    if (now) hold(now, 'time of appearance', () => environment.now());
    if ([...late].some((step) => isRandom(step.expression)))
      hold(RANDOM, 'random seed', () => environment.fresh());
    return without(this.#apply(relation, late), RANDOM, ...(now ? [now] : []));
  }
}

function isSmall(pattern: Pattern): boolean {
  switch (pattern.kind) {
    case 'values':
      return true;
    case 'bgp':
      return pattern.triples.every(([subject]) => subject.kind !== 'variable');
    case 'group':
      return pattern.keys.length === 0;
    case 'select':
      return pattern.limit !== undefined || isSmall(pattern.input);
    case 'path':
      return false;
    default:
      return childrenOf(pattern).every(isSmall);
  }
}
