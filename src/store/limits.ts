import type { Limit, LimitValues } from '../model/limit.js';

export const storeLimits = {
  history: {
    default: 256_000_000,
    unit: 'size',
    means: 'Size of the history, whose oldest readings are first thinned and then deleted',
  },
  events: {
    default: 32_000_000,
    unit: 'size',
    means: 'Size of the derived events and their evidence that are kept for `tail` and `explain`',
  },
  event_log: { default: 8_000_000, unit: 'size', means: 'Size at which `events.ndjson` is rotated' },
  outbox: {
    default: 64_000_000,
    unit: 'size',
    means: "Size of one sink's queue, which drops readings first when it is full",
  },
  unsaved: {
    default: 16_000_000,
    unit: 'size',
    means: 'Size of the events, queued events and readings that wait in memory while the disk fails',
  },
  identities: {
    default: 10_000,
    unit: 'count',
    means: 'Messages of one source that are remembered, so that a repeated one counts once',
  },
} as const satisfies Record<string, Limit>;

export type StoreLimits = LimitValues<typeof storeLimits>;
