import type { DecodeContext } from './format.js';
import type { FormatLimits } from './limits.js';
import { TimeZone } from './time-zone.js';

/** The context for messages that come from no configured source. */
export const contextWithoutSource = (arrival: number, limits: FormatLimits): DecodeContext => ({
  arrival,
  limits,
  memory: {},
  notes: new Map(),
  zone: new TimeZone('UTC'),
});
