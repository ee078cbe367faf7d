import type { Limit, LimitValues } from '../model/limit.js';

export const sinkLimits = {
  batch: { default: 500, unit: 'count', means: 'Events in one request to a sink' },
  batch_size: {
    default: 500_000,
    unit: 'size',
    means: 'Size of one request to a sink, unless it holds a single event',
  },
  sink_timeout: { default: 10_000, unit: 'duration', means: 'How long a sink may take to answer' },
  backoff: {
    default: 30_000,
    unit: 'duration',
    means: "The longest wait between a sink's tries, unless Retry-After asks for more",
  },
  sink_outage: { default: 300_000, unit: 'duration', means: 'How long a sink may fail before it is a fault' },
} as const satisfies Record<string, Limit>;

export type SinkLimits = LimitValues<typeof sinkLimits>;
