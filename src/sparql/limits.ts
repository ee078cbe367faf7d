import type { Limit } from '../model/limit.js';

export const sparqlLimits = {
  // Until it is compiled, the parser overflows the stack at about 60 levels of the worst kind.
  rule_nesting: {
    default: 50,
    unit: 'count',
    means: 'Levels of brackets within brackets in a rule or query',
  },
} as const satisfies Record<string, Limit>;
