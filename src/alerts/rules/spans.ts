/** Each span is worked out by one rule and kept as facts, so that editing a threshold loses none of its readings. */
import { formatDuration } from '../../model/duration.js';
import { everyInput, summarised } from '../definition.js';
import type { Summary, SummaryFunction } from '../formula/formula.js';
import { Bindings } from './bindings.js';
import type { Draft } from './draft.js';
import { block, durationText, inState, optional, unless, type Lines } from './sparql-text.js';
import { coverPart, summaryPart, talliesOf } from './tallies.js';

/** A window of range 0 holds an event for its own tick: "a reading has just arrived", whatever its source's `keep`. */
export function windowOn(stream: string, range: number): { name: string; using: string; from: string } {
  const name = range === 0 ? 'this:arriving' : `this:last-${formatDuration(range)}`;
  const clause = `NAMED WINDOW ${name} ON ${stream} [RANGE ${formatDuration(range)}]`;
  return { name, using: `USING ${clause}`, from: `FROM ${clause}` };
}

const propertyOf = (draft: Draft, { of }: Summary) => draft.property(summarised(of, draft.alert.tags).name);

const AGGREGATES: Record<SummaryFunction, string> = {
  avg: 'AVG(?value)',
  min: 'MIN(?value)',
  max: 'MAX(?value)',
  sum: 'SUM(?value)',
  count: 'COUNT(*)',
  // Observations' IRIs sort in order of arrival, even within one millisecond.
  change: 'rg:last(?value, ?reading) - rg:first(?value, ?reading)',
  integral: 'rg:integral(?value, ?times)',
};

/** Each once, whatever its spelling. */
export function summariesOf(draft: Draft): Summary[] {
  const summaries = everyInput(draft.alert).filter((input) => input.kind === 'summary');
  return [...new Map(summaries.map((summary) => [summaryPart(summary), summary])).values()];
}

/** A sub-select of `projection` over the readings in `window` that the summary takes, joined to `?device`. */
function overReadings(draft: Draft, summary: Summary, window: string, projection: string): Lines {
  const name = summarised(summary.of, draft.alert.tags);
  const { subject, pattern: link } = draft.subjectOf(name, '?sensor');
  const sensor = subject.startsWith('?') ? subject : '?sensor';
  const bindings = new Bindings(draft);
  bindings.assume(name, 'result');
  const test = summary.of.kind === 'name' ? undefined : draft.expression(bindings.condition(summary.of));
  const timed = projection.includes('?times');
  // A reading that is added to running figures has just arrived, and NOW() costs less than asking its event.
  const byEvent = timed && typeof summary.span === 'number';

  const triples = `?reading sosa:madeBySensor ${sensor} ; sosa:hasSimpleResult ?result`;
  // A condition that names other values must be asked for each device; any other is shared by all who follow the sensor.
  const ownValues = bindings.patterns.length > 0;
  const key = ownValues ? '?device' : sensor;
  const where = block(
    'WHERE',
    ownValues && [draft.watched, link],
    block(`WINDOW ${window}`, byEvent ? block('GRAPH ?event', triples) : triples),
    sensor !== subject && `FILTER(?sensor = ${subject})`,
    bindings.patterns,
    timed && `BIND(${byEvent ? 'rg:time(?event)' : 'NOW()'} AS ?times)`,
    summary.function !== 'count' && ['BIND(rg:number(?result) AS ?value)', 'FILTER(BOUND(?value))'],
    test && `FILTER(${test})`,
  );
  return [!ownValues && link, block('', `SELECT ${key} ${projection}`, where, `GROUP BY ${key}`)];
}

function writeWindow(draft: Draft, summary: Summary, range: number): void {
  const part = summaryPart(summary);
  const window = windowOn(propertyOf(draft, summary), range);
  const aggregate = AGGREGATES[summary.function];
  draft.file.update({
    name: part,
    comment: `Keeps ${summary.text} up to date as readings come and go.`,
    delete: draft.fact(part, '?old'),
    insert: draft.fact(part, '?new'),
    using: window.using,
    where: [
      draft.watched,
      optional(overReadings(draft, summary, window.name, `(${aggregate} AS ?new)`)),
      optional(draft.fact(part, '?old')),
      'FILTER(!sameTerm(COALESCE(?new, ""), COALESCE(?old, "")))',
    ],
  });
  if (summary.function === 'count') return;

  const covered = coverPart(summary);
  const timer = draft.timer(covered);
  draft.file.update({
    name: `${part}-filling`,
    comment: `It is unknown until the first reading is ${formatDuration(range)} old.`,
    insert: [draft.fact(covered, 'false'), timer.set('after', durationText(range))],
    where: [
      draft.watched,
      block('FILTER EXISTS', draft.fact(part, '?value')),
      unless(draft.fact(covered, '?old')),
      timer.named,
    ],
  });
  draft.file.update({
    name: covered,
    comment: 'From then on it counts.',
    delete: draft.fact(covered, 'false'),
    insert: draft.fact(covered, 'true'),
    where: timer.fired,
  });
}

/** Binds `?old_sum` and the like. */
export const oldTallies = (draft: Draft, summary: Summary, prefix = 'old') =>
  talliesOf(summary).map(({ name, part }) => draft.fact(part, `?${prefix}_${name}`));

function writeTally(draft: Draft, summary: Summary): void {
  const tallies = talliesOf(summary);
  const old = oldTallies(draft, summary);
  const arriving = windowOn(propertyOf(draft, summary), 0);
  if (summary.span === 'today') {
    draft.file.update({
      name: `${summaryPart(summary)}-reset`,
      comment: `${summary.text} starts afresh each day.`,
      delete: old,
      where: [old, unless(inState(`this: ${draft.part('today')} ?old_day`))],
    });
  }
  const figures = Object.entries({
    readings: 'COUNT(*)',
    sum: 'SUM(?value)',
    min: 'MIN(?value)',
    max: 'MAX(?value)',
    time: 'MAX(?times)',
  }).filter(([figure]) => tallies.some(({ next }) => next.includes(`?${figure}`)));
  const projection = figures.map(([figure, aggregate]) => `(${aggregate} AS ?${figure})`).join(' ');
  draft.file.update({
    name: summaryPart(summary),
    comment: `Adds each reading to the running figures behind ${summary.text}.`,
    noLoop: true,
    delete: old,
    insert: tallies.map(({ name, part }) => draft.fact(part, `?new_${name}`)),
    using: arriving.using,
    where: [
      summary.span === 'episode' ? draft.fact('since', '?since') : draft.watched,
      overReadings(draft, summary, arriving.name, projection),
      optional(old),
      tallies.map(({ name, next }) => `BIND(${next} AS ?new_${name})`),
    ],
  });
}

/** The spans that a condition may use. They go before it, so that it never sees one out of date. */
export function writeSpans(draft: Draft): void {
  for (const summary of summariesOf(draft)) {
    if (typeof summary.span === 'number') writeWindow(draft, summary, summary.span);
    else if (summary.span === 'today') writeTally(draft, summary);
  }
}

/** They go after the rule that begins an episode, so that the reading which began it is in it. */
export function writeEpisodeSpans(draft: Draft): void {
  for (const summary of summariesOf(draft)) if (summary.span === 'episode') writeTally(draft, summary);
}
