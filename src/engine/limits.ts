import type { Limit, LimitValues } from '../model/limit.js';

export const engineLimits = {
  facts: { default: 2_000_000, unit: 'count', means: 'Triples in the workspace' },
  timers: { default: 100_000, unit: 'count', means: 'Timers that are set at one time' },
  timer_firings: {
    default: 10_000,
    unit: 'count',
    means: "Firings in five seconds of one rule's timers that repeat, or that timers have set",
  },
  window: { default: 250_000, unit: 'count', means: 'Events in one window' },
  firings: {
    default: 10_000,
    unit: 'count',
    means: 'Firings of one rule that one input, timer or window report may cause',
  },
  rows: {
    default: 500_000,
    unit: 'count',
    means: 'Rows that rules may join or insert for one input, timer or window report',
  },
  bytes: {
    default: 16_000_000,
    unit: 'size',
    means: 'Long text that rules may make, insert or report for one input, timer or window report',
  },
  growth: {
    default: 64_000_000,
    unit: 'size',
    means: 'Memory that rules may take for one input, timer or window report, by estimate',
  },
  memory: {
    default: 5_000_000,
    unit: 'count',
    means: 'Rows of partial matches that all rules together hold in memory',
  },
} as const satisfies Record<string, Limit>;

/** The limits on what the engine holds, as opposed to the budgets of one instant. */
export const ROOM_LIMITS = ['facts', 'timers', 'memory'] as const;
export type RoomLimit = (typeof ROOM_LIMITS)[number];

export type EngineLimits = LimitValues<typeof engineLimits>;
