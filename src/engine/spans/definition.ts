import { parseDuration } from '../../model/duration.js';

/** `sum` and `count` are given readings. The others are given values, each of which stands until the next. */
const FUNCTIONS = ['avg', 'min', 'max', 'sum', 'count', 'change', 'increase', 'integral', 'time'] as const;
export type SpanFunction = (typeof FUNCTIONS)[number];

/** What a literal such as `"avg 5m urn:retegate:prop:light"^^rg:span` says. */
export interface SpanDefinition {
  readonly text: string;
  readonly function: SpanFunction;
  /** A duration in milliseconds, the local day, or all the time since the span was defined. */
  readonly extent: number | 'today' | 'episode';
  /** The IRI of the property that it sums up, and that of the sensor if this is not the span's own subject. */
  readonly property: string;
  readonly sensor: string | undefined;
}

export function parseDefinition(text: string): SpanDefinition | undefined {
  const [name, length = '', property = '', sensor] = text.split(' ');
  const known = FUNCTIONS.find((each) => each === name);
  const extent = length === 'today' || length === 'episode' ? length : parseDuration(length);
  return known && extent ? { text, function: known, extent, property, sensor } : undefined;
}
