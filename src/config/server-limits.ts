import type { Limit } from '../model/limit.js';

export const serverLimits = {
  connections: {
    default: 18_000,
    unit: 'count',
    means: 'Connections to the HTTP server that have logged in',
  },
  logins: {
    default: 1000,
    unit: 'count',
    means: 'Connections that have not logged in, to the HTTP server and to the embedded broker each',
  },
  uploads: {
    default: 32_000_000,
    unit: 'size',
    means: 'Size of all the request bodies that are still arriving, and at least twice `message`',
  },
  subscribers: {
    default: 16_000,
    unit: 'count',
    means: 'Subscribers to all streams, counting open web pages',
  },
  subscriber_lag: {
    default: 4_000_000,
    unit: 'size',
    means: 'How far a subscriber, or a client of the embedded broker, may fall behind before it is dropped',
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
  stored_rules: {
    default: 100,
    unit: 'count',
    means: 'Alerts and rules that are given over HTTP',
  },
  stored_rule_size: {
    default: 32_000,
    unit: 'size',
    means: 'Size of one alert or rule that is given over HTTP',
  },
} as const satisfies Record<string, Limit>;
