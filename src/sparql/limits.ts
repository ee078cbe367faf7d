import type { Limit, LimitValues } from '../model/limit.js';

export const sparqlLimits = {
  rule_nesting: {
    default: 100,
    unit: 'count',
    means:
      'Brackets within brackets in a rule or query; a chain of operators or patterns may be 5 times as long',
  },
} as const satisfies Record<string, Limit>;

export type SparqlLimits = LimitValues<typeof sparqlLimits>;
