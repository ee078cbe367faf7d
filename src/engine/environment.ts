import { Problem } from '../model/problem.js';
import type { PlanEnvironment } from '../rete/planner/context.js';
import type { QuadRouter } from '../rete/quad-router.js';

const unavailable = (what: string) => () => {
  throw new Error(`${what} is not available here`);
};

/** An environment with one set of quads, no windows and nothing stored. Callers override what they can offer. */
export function plainEnvironment(router: QuadRouter): PlanEnvironment {
  return {
    workspace: { id: '', router },
    window(clause) {
      throw new Problem(
        'a window needs a stream, so it works only in a standing rule, or in a query of a gateway that has run',
        clause.at,
      );
    },
    now: unavailable('the time'),
    fresh: unavailable('a fresh name'),
    memory: undefined,
    timezone: 'UTC',
    lenient: false,
    warn() {},
  };
}
