import type { Limit, LimitValues } from '../model/limit.js';

export const engineLimits = {
  facts: { default: 2_000_000, unit: 'count', means: 'Triples in the workspace' },
  timers: { default: 100_000, unit: 'count', means: 'Timers that are set at one time' },
  window: { default: 250_000, unit: 'count', means: 'Events in one window' },
  firings: {
    default: 1000,
    unit: 'count',
    means: 'Firings of update rules, and ticks they cause, at one instant',
  },
  rows: { default: 1_000_000, unit: 'count', means: 'Rows that joins may make at one instant' },
} as const satisfies Record<string, Limit>;

export type EngineLimits = LimitValues<typeof engineLimits>;
