import type { Limit } from '../model/limit.js';

export const queryLimits = {
  query_time: { default: 60_000, unit: 'duration', means: 'Time that a one-off query may run' },
  query_memory: { default: 512_000_000, unit: 'size', means: 'Memory that a one-off query may use' },
} as const satisfies Record<string, Limit>;
