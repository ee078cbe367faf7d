/** Works out which series and times a pattern can match, so that no others are read. */
import { Problem } from '../../model/problem.js';
import { sameTerm, type Quad, type Term } from '../../rdf/term.js';
import { sosa } from '../../rdf/vocabulary.js';
import { instantOf, integerLiteral } from '../../rdf/xsd/literals.js';
import { extend, filter, joinOf } from '../../rete/planner/rewriting.js';
import { allAmong, among, possible, variablesOf } from '../../rete/planner/variables.js';
import type { Expression, Pattern, TermPattern, Where } from '../../sparql/algebra.js';
import { solve, type QueryOptions } from '../one-off.js';
import { overlap, type PastSeries, type Period, type Stretch } from './contract.js';
import { isVariable, mayMatchReading, usesNow, usesOf, type Requirement, type Use } from './uses.js';

/** What a query is asked of. */
export interface Past {
  readonly workspace: readonly Quad[];
  readonly series: readonly PastSeries[];
  readonly period: Period;
}

/** The stretches do not overlap. They come in the order of `past.series`, and then of time. */
export function stretchesFor(where: Where, past: Past, options: QueryOptions): Stretch[] {
  const periods = new Map(past.series.map((series) => [series, [] as Period[]]));
  for (const use of distinctUses(where)) {
    const period = overlap(past.period, periodOf(use, options));
    if (period.since < period.until)
      for (const series of seriesOf(use, where, past, options)) periods.get(series)!.push(period);
  }
  return [...periods].flatMap(([series, all]) => merged(all).map((period) => ({ ...period, series })));
}

function distinctUses(where: Where): Use[] {
  // Each report of a window has its own NOW().
  const lasting = (each: Requirement) =>
    where.windows.length === 0 || !('condition' in each && usesNow(each.condition));
  const same = (a: Use, b: Use) => a.requirements === b.requirements && a.subject === b.subject;
  return usesOf(where)
    .filter((use, index, all) => all.findIndex((other) => same(use, other)) === index)
    .map((use) => ({ ...use, requirements: use.requirements.filter(lasting) }));
}

function merged(periods: readonly Period[]): Period[] {
  const apart: Period[] = [];
  for (const period of periods.toSorted((a, b) => (a.since < b.since ? -1 : 1))) {
    const last = apart.at(-1);
    if (!last || last.until < period.since) apart.push(period);
    else apart[apart.length - 1] = { since: last.since, until: Math.max(last.until, period.until) };
  }
  return apart;
}

/** What the reading must have as the objects of a predicate. */
function objectsOf({ subject, requirements }: Use, predicate: Term): TermPattern[] {
  return requirements.flatMap((each) => {
    if (subject === undefined || !('triple' in each)) return [];
    const [from, by, object] = each.triple;
    return isVariable(from, subject) && by.kind === 'iri' && sameTerm(by, predicate) ? [object] : [];
  });
}

/** Runs the part of the query that is about devices and properties alone, with a row for each series. */
function seriesOf(use: Use, { dataset }: Where, past: Past, options: QueryOptions): readonly PastSeries[] {
  let candidates = past.series;
  const columns = new Map<string, 'sensor' | 'property'>();
  for (const [part, predicate] of [
    ['sensor', sosa.madeBySensor],
    ['property', sosa.observedProperty],
  ] as const)
    for (const object of objectsOf(use, predicate)) {
      if (object.kind === 'variable') columns.set(object.name, part);
      else candidates = candidates.filter((series) => sameTerm(series[part], object));
    }
  const seed: Pattern = {
    kind: 'values',
    variables: ['#series', ...columns.keys()],
    rows: candidates.map((series, index) => [
      integerLiteral(index),
      ...Array.from(columns.values(), (part) => series[part]),
    ]),
  };
  const pattern = linkedTo(seed, use.requirements);
  if (pattern === seed) return candidates;
  try {
    const { columns: names, rows } = solve({ pattern, dataset, windows: [] }, past.workspace, options);
    const matched = new Set(rows.map((row) => Number(row[names.indexOf('#series')]!.value)));
    return candidates.filter((_, index) => matched.has(index));
  } catch (error) {
    // This part may pass `limits.rows` although the whole query does not.
    if (error instanceof Problem) return candidates;
    throw error;
  }
}

/** Adds to a pattern the requirements that its variables lead to, and that the workspace alone decides. */
function linkedTo(seed: Pattern, requirements: readonly Requirement[]): Pattern {
  let pattern = seed;
  const waiting = new Set(
    requirements.filter((each) => !('triple' in each && mayMatchReading(each.triple, requirements))),
  );
  for (let before = 0; before !== waiting.size;) {
    before = waiting.size;
    for (const each of waiting) {
      const bound = possible(pattern);
      if (among(each.names, bound).length === 0) continue;
      if ('triple' in each) pattern = joinOf(pattern, { kind: 'bgp', triples: [each.triple] });
      else if ('values' in each) pattern = joinOf(pattern, each.values);
      else if (allAmong(each.names, bound)) pattern = filter(pattern, each.condition);
      else continue;
      waiting.delete(each);
    }
  }
  return pattern;
}

const MIRRORED: Readonly<Record<string, string>> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=', '=': '=' };

/** The times that the reading's `sosa:resultTime` is compared with. */
function periodOf(use: Use, options: QueryOptions): Period {
  let period: Period = { since: -Infinity, until: Infinity };
  const bound = (operator: string, limit: Expression) => {
    const time = variablesOf(limit).size === 0 ? instantFor(limit, options) : undefined;
    if (time === undefined) return;
    // A limit may lie anywhere within its millisecond, so that one is always read.
    const since = operator.startsWith('<') ? -Infinity : time;
    const until = operator.startsWith('>') ? Infinity : time + 1;
    period = overlap(period, { since, until });
  };
  for (const time of objectsOf(use, sosa.resultTime)) {
    if (time.kind !== 'variable') {
      bound('=', time);
      continue;
    }
    for (const each of use.requirements) {
      if (!('condition' in each) || each.condition.kind !== 'call') continue;
      const { name, args } = each.condition;
      if (!Object.hasOwn(MIRRORED, name)) continue;
      if (isVariable(args[0]!, time.name)) bound(name, args[1]!);
      if (isVariable(args[1]!, time.name)) bound(MIRRORED[name]!, args[0]!);
    }
  }
  return period;
}

function instantFor(expression: Expression, options: QueryOptions): number | undefined {
  const pattern = extend(joinOf(), '#time', expression);
  const { columns, rows } = solve({ pattern, dataset: undefined, windows: [] }, [], options);
  const term = rows[0]![columns.indexOf('#time')];
  return term && instantOf(term, options.timezone);
}
