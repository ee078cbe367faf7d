import type { Limit } from '../model/limit.js';

export const sparqlLimits = {
  // Until V8 has optimised the parser, it can overflow the stack at about 60 levels.
  rule_nesting: {
    default: 50,
    unit: 'count',
    means: 'Levels of brackets within brackets in a rule or query',
  },
} as const satisfies Record<string, Limit>;
