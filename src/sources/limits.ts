import type { Limit } from '../model/limit.js';

export const sourceLimits = {
  broker_clients: {
    default: 2000,
    unit: 'count',
    means: 'Clients that have logged in to the embedded broker',
  },
  broker_subscriptions: {
    default: 10_000,
    unit: 'count',
    means: 'Topic filters of one client of the embedded broker',
  },
  broker_retained: {
    default: 16_000_000,
    unit: 'size',
    means: 'Size of the retained messages that the embedded broker keeps',
  },
} as const satisfies Record<string, Limit>;
