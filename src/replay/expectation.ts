import type { DerivedEvent } from '../model/derived-event.js';

/** One line of `expected.ndjson`: the fields of an event that matter. */
export type Expectation = Readonly<Record<string, unknown>>;

interface Difference {
  /** Such as `values.temperature`. */
  readonly field: string;
  readonly expected: unknown;
  readonly actual: unknown;
}

export interface Miss {
  readonly expected: Expectation;
  /** The leftover event that is most like it, if any is. */
  readonly actual?: DerivedEvent;
  readonly differences: readonly Difference[];
}

export interface Comparison {
  readonly missing: readonly Miss[];
  readonly unexpected: readonly DerivedEvent[];
}

const isObject = (value: unknown): value is Expectation => typeof value === 'object' && value !== null;

function matches(expected: unknown, actual: unknown): boolean {
  if (expected === null) return actual === undefined || actual === null;
  if (typeof expected === 'number')
    return (
      typeof actual === 'number' && Math.abs(expected - actual) <= 1e-9 * Math.max(1, Math.abs(expected))
    );
  if (!isObject(expected)) return expected === actual;
  if (!isObject(actual)) return false;
  for (const key in expected)
    if (!matches(expected[key], Object.hasOwn(actual, key) ? actual[key] : undefined)) return false;
  return true;
}

function differences(expected: unknown, actual: unknown, field = ''): Difference[] {
  if (matches(expected, actual)) return [];
  if (!isObject(expected) || !isObject(actual)) return [{ field, expected, actual }];
  return Object.keys(expected).flatMap((key) =>
    differences(expected[key], actual[key], field ? `${field}.${key}` : key),
  );
}

/**
 * Pairs each expectation with an event of its own, in any order. A loose expectation gives up its event when a
 * stricter one needs it (a maximum bipartite matching), so a case never fails by the order of its lines.
 */
function pair(expected: readonly Expectation[], events: readonly DerivedEvent[]): Map<DerivedEvent, number> {
  const byTime = new Map<unknown, DerivedEvent[]>();
  for (const event of events) {
    if (!byTime.has(event.time)) byTime.set(event.time, []);
    byTime.get(event.time)!.push(event);
  }
  const owners = new Map<DerivedEvent, number>();
  const place = (index: number, tried: Set<DerivedEvent>): boolean => {
    const line = expected[index]!;
    const candidates = typeof line.time === 'string' ? (byTime.get(line.time) ?? []) : events;
    let found = candidates.find((event) => !owners.has(event) && matches(line, event));
    if (!found) {
      const taken = candidates.filter((event) => !tried.has(event) && matches(line, event));
      for (const event of taken) tried.add(event);
      found = taken.find((event) => place(owners.get(event)!, tried));
    }
    if (found) owners.set(found, index);
    return found !== undefined;
  };
  for (const index of expected.keys()) place(index, new Set());
  return owners;
}

/** The search for look-alikes is quadratic, and nobody reads further than this. */
const EXPLAINED_MISSES = 50;

export function compare(expected: readonly Expectation[], events: readonly DerivedEvent[]): Comparison {
  const owners = pair(expected, events);
  const met = new Set(owners.values());
  const left = new Set(events.filter((event) => !owners.has(event)));
  const missing = expected
    .filter((_, index) => !met.has(index))
    .map((line, index): Miss => {
      let nearest: Miss = { expected: line, differences: [] };
      for (const actual of index < EXPLAINED_MISSES ? left : []) {
        if (
          !matches(line.rule ?? actual.rule, actual.rule) ||
          !matches(line.kind ?? actual.kind, actual.kind)
        )
          continue;
        const found = differences(line, actual);
        if (!nearest.actual || found.length < nearest.differences.length)
          nearest = { expected: line, actual, differences: found };
      }
      if (nearest.actual) left.delete(nearest.actual);
      return nearest;
    });
  return { missing, unexpected: [...left].filter((event) => event.kind !== 'rejected') };
}
