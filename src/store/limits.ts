import type { Limit, LimitValues } from '../model/limit.js';

export const storeLimits = {
  history: { default: 256_000_000, unit: 'size', means: 'Stored readings; the oldest go first' },
  events: {
    default: 32_000_000,
    unit: 'size',
    means: 'Derived events and their evidence that are kept for tail and explain',
  },
  event_log: { default: 8_000_000, unit: 'size', means: 'The size at which events.ndjson is rotated' },
  outbox: {
    default: 64_000_000,
    unit: 'size',
    means: "One sink's queue; when full, it drops readings first",
  },
  unsaved: {
    default: 16_000_000,
    unit: 'size',
    means: 'Events, queued events and readings that wait in memory while the disk fails',
  },
  identities: {
    default: 10_000,
    unit: 'count',
    means: 'Messages of one source that are remembered, so that one that comes again counts once',
  },
} as const satisfies Record<string, Limit>;

export type StoreLimits = LimitValues<typeof storeLimits>;
