import type { Limit } from '../model/limit.js';

export const serverLimits = {
  connections: { default: 18_000, unit: 'count', means: 'Open connections to the HTTP server' },
  subscribers: {
    default: 16_000,
    unit: 'count',
    means: 'Subscribers to all streams, counting open web pages',
  },
  subscriber_lag: {
    default: 4_000_000,
    unit: 'size',
    means: 'How far a subscriber may fall behind before it is dropped',
  },
  stream_events: {
    default: 2048,
    unit: 'count',
    means: "A source's newest events that are kept for subscribers that resume",
  },
  stream_size: {
    default: 8_000_000,
    unit: 'size',
    means: "Size of a source's events that are kept for subscribers that resume",
  },
} as const satisfies Record<string, Limit>;
