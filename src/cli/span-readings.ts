/** The stored readings within an explanation's spans. The command reads them, so that the daemon is not held up. */
import type { EvidenceReading } from '../inspect/evidence.js';
import type { EventExplanation, ExplainedSpan } from '../inspect/explain.js';
import { StoreReader } from '../store/reader.js';

const MOST_LISTED = 10;
/** The history is indexed by the readings' own times, and spans go by arrival. */
const SKEW = 3_600_000;

export interface FilledSpan extends ExplainedSpan {
  /** How many of its readings the history holds. */
  count: number;
  /** The newest of them. */
  readonly readings: EvidenceReading[];
}

export function fillSpans(state: string, { event, spans }: EventExplanation): FilledSpan[] {
  const filled = spans.map((span): FilledSpan => ({ ...span, count: 0, readings: [] }));
  const reader = spans.length > 0 ? StoreReader.open(state) : undefined;
  const end = Date.parse(event.time);
  const starts = spans.map(({ from }) => Date.parse(from));
  try {
    const range = {
      since: Math.min(...starts) - SKEW,
      until: end + SKEW,
      device: (name: string) => spans.some(({ device }) => device === name),
    };
    for (const { device, property, value, unit, time, arrival } of reader?.history(range) ?? []) {
      for (const [index, span] of filled.entries()) {
        if (device !== span.device || property !== (span.property ?? property)) continue;
        if (arrival < starts[index]! || arrival > end) continue;
        span.readings.push({ device, property, value, unit, time: new Date(time).toISOString() });
        if (++span.count > MOST_LISTED) span.readings.shift();
      }
    }
  } finally {
    reader?.close();
  }
  return filled;
}
