/** Each span is worked out by one rule and kept as facts, so that editing a threshold loses none of its readings. */
import { formatDuration } from '../../model/duration.js';
import { everyInput, summarised } from '../definition.js';
import type { Summary, SummaryFunction } from '../formula/formula.js';
import { FormulaBindings } from './bindings.js';
import type { AlertWriter } from './alert-writer.js';
import { block, durationText, inState, optional, unless, type Lines } from './sparql-text.js';
import { coverPart, summaryPart, runningFiguresOf } from './running-figures.js';

/** A window of range 0 holds an event for its own tick: "a reading has just arrived", whatever its source's `keep`. */
export function windowOn(stream: string, range: number): { name: string; using: string; from: string } {
  const name = range === 0 ? 'this:arriving' : `this:last-${formatDuration(range)}`;
  const clause = `NAMED WINDOW ${name} ON ${stream} [RANGE ${formatDuration(range)}]`;
  return { name, using: `USING ${clause}`, from: `FROM ${clause}` };
}

const propertyOf = (writer: AlertWriter, { of }: Summary) =>
  writer.property(summarised(of, writer.alert.tags).name);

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

/** Gives each of the alert's summaries once, however it is spelt. */
export function summariesOf(writer: AlertWriter): Summary[] {
  const summaries = everyInput(writer.alert).filter((input) => input.kind === 'summary');
  return [...new Map(summaries.map((summary) => [summaryPart(summary), summary])).values()];
}

/** A sub-select of `projection` over the readings in `window` that the summary takes, joined to `?device`. */
function overReadings(writer: AlertWriter, summary: Summary, window: string, projection: string): Lines {
  const name = summarised(summary.of, writer.alert.tags);
  const { subject, pattern: link } = writer.subjectOf(name, '?sensor');
  const sensor = subject.startsWith('?') ? subject : '?sensor';
  const bindings = new FormulaBindings(writer);
  bindings.assume(name, 'result');
  const test = summary.of.kind === 'name' ? undefined : writer.expression(bindings.condition(summary.of));
  const timed = projection.includes('?times');
  // A reading that is added to running figures has just arrived, and NOW() costs less than asking its event.
  const byEvent = timed && typeof summary.span === 'number';

  const triples = `?reading sosa:madeBySensor ${sensor} ; sosa:hasSimpleResult ?result`;
  // A condition that names other values is tested for each device. Any other is tested once for each sensor.
  const ownValues = bindings.patterns.length > 0;
  const key = ownValues ? '?device' : sensor;
  const where = block(
    'WHERE',
    ownValues && [writer.watched, link],
    block(`WINDOW ${window}`, byEvent ? block('GRAPH ?event', triples) : triples),
    sensor !== subject && `FILTER(?sensor = ${subject})`,
    bindings.patterns,
    timed && `BIND(${byEvent ? 'rg:time(?event)' : 'NOW()'} AS ?times)`,
    summary.function !== 'count' && ['BIND(rg:number(?result) AS ?value)', 'FILTER(BOUND(?value))'],
    test && `FILTER(${test})`,
  );
  return [!ownValues && link, block('', `SELECT ${key} ${projection}`, where, `GROUP BY ${key}`)];
}

function writeWindow(writer: AlertWriter, summary: Summary, range: number): void {
  const part = summaryPart(summary);
  const window = windowOn(propertyOf(writer, summary), range);
  const aggregate = AGGREGATES[summary.function];
  writer.file.update({
    name: part,
    comment: `Keeps ${summary.text} up to date as readings come and go.`,
    delete: writer.fact(part, '?old'),
    insert: writer.fact(part, '?new'),
    using: window.using,
    where: [
      writer.watched,
      optional(overReadings(writer, summary, window.name, `(${aggregate} AS ?new)`)),
      optional(writer.fact(part, '?old')),
      'FILTER(!sameTerm(COALESCE(?new, ""), COALESCE(?old, "")))',
    ],
  });
  if (summary.function === 'count') return;

  const covered = coverPart(summary);
  const timer = writer.timer(covered);
  writer.file.update({
    name: `${part}-filling`,
    comment: `It is unknown until the first reading is ${formatDuration(range)} old.`,
    insert: [writer.fact(covered, 'false'), timer.set('after', durationText(range))],
    where: [
      writer.watched,
      block('FILTER EXISTS', writer.fact(part, '?value')),
      unless(writer.fact(covered, '?old')),
      timer.named,
    ],
  });
  writer.file.update({
    name: covered,
    comment: 'From then on it counts.',
    delete: writer.fact(covered, 'false'),
    insert: writer.fact(covered, 'true'),
    where: timer.fired,
  });
}

/** Gives the patterns that bind a summary's stored figures, as `?old_sum` and so on. */
export const oldFigures = (writer: AlertWriter, summary: Summary, prefix = 'old') =>
  runningFiguresOf(summary).map(({ name, part }) => writer.fact(part, `?${prefix}_${name}`));

function writeRunningFigures(writer: AlertWriter, summary: Summary): void {
  const figures = runningFiguresOf(summary);
  const old = oldFigures(writer, summary);
  const arriving = windowOn(propertyOf(writer, summary), 0);
  if (summary.span === 'today') {
    writer.file.update({
      name: `${summaryPart(summary)}-reset`,
      comment: `${summary.text} starts afresh each day.`,
      delete: old,
      where: [old, unless(inState(`this: ${writer.part('today')} ?old_day`))],
    });
  }
  const aggregates = Object.entries({
    readings: 'COUNT(*)',
    sum: 'SUM(?value)',
    min: 'MIN(?value)',
    max: 'MAX(?value)',
    time: 'MAX(?times)',
  }).filter(([figure]) => figures.some(({ next }) => next.includes(`?${figure}`)));
  const projection = aggregates.map(([figure, aggregate]) => `(${aggregate} AS ?${figure})`).join(' ');
  writer.file.update({
    name: summaryPart(summary),
    comment: `Adds each reading to the running figures behind ${summary.text}.`,
    noLoop: true,
    delete: old,
    insert: figures.map(({ name, part }) => writer.fact(part, `?new_${name}`)),
    using: arriving.using,
    where: [
      summary.span === 'episode' ? writer.fact('since', '?since') : writer.watched,
      overReadings(writer, summary, arriving.name, projection),
      optional(old),
      figures.map(({ name, next }) => `BIND(${next} AS ?new_${name})`),
    ],
  });
}

/** Writes the spans that a condition may use. Their rules come first, so the condition never sees a stale span. */
export function writeSpans(writer: AlertWriter): void {
  for (const summary of summariesOf(writer)) {
    if (typeof summary.span === 'number') writeWindow(writer, summary, summary.span);
    else if (summary.span === 'today') writeRunningFigures(writer, summary);
  }
}

/** Writes the spans over an episode. They follow the rule that begins one, so they include its first reading. */
export function writeEpisodeSpans(writer: AlertWriter): void {
  for (const summary of summariesOf(writer))
    if (summary.span === 'episode') writeRunningFigures(writer, summary);
}
