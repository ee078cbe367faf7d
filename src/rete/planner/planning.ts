import type { Pattern } from '../../sparql/algebra.js';
import type { Builder } from './builder.js';
import type { PatternContext, PlanEnvironment } from './context.js';
import type { Graphs } from './graphs.js';
import type { Relation } from './relation.js';

/** The planner of one rule, as the functions that plan each kind of pattern see it. */
export interface Planning {
  readonly builder: Builder;
  readonly graphs: Graphs;
  readonly environment: PlanEnvironment;
  /** Plans a pattern. The result has the context's carried columns, bound in every row. */
  plan(pattern: Pattern, context: PatternContext): Relation;
}
