import type { Limit } from '../model/limit.js';

export const sourceLimits = {
  broker_clients: { default: 2000, unit: 'count', means: 'Connections to the embedded broker' },
  broker_retained: {
    default: 16_000_000,
    unit: 'size',
    means: 'Size of the retained messages that the embedded broker keeps',
  },
} as const satisfies Record<string, Limit>;
