import type { Pattern } from '../../sparql/algebra.js';
import type { Builder } from './builder.js';
import type { PatternContext, PlanEnvironment } from './context.js';
import type { Graphs } from './graphs.js';
import type { Relation } from './relation.js';

/** One rule's planning, as its parts see it. */
export interface Planning {
  readonly builder: Builder;
  readonly graphs: Graphs;
  readonly environment: PlanEnvironment;
  /** The result has the context's carried columns, certainly bound. */
  plan(pattern: Pattern, context: PatternContext): Relation;
}
