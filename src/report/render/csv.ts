/** A report as one flat table. The column `record` says what each row is, so that a spreadsheet can filter by it. */
import { BYTE_ORDER_MARK, cell } from '../../formats/reading-lines.js';
import type { Value } from '../../model/reading.js';
import { DISCLAIMER, type Report, type SeriesReport, type Stretch } from '../report.js';
import { offsetTime } from './times.js';

// prettier-ignore
const COLUMNS = [
  'record', 'device', 'property', 'unit', 'date', 'from', 'until', 'seconds', 'readings', 'min', 'max', 'mean', 'mkt',
  'peak', 'inside', 'outside', 'unknown', 'rule', 'by', 'note', 'text',
] as const;

type Row = Partial<Record<(typeof COLUMNS)[number], Value | null | undefined>>;

const lasting = ({ from, until }: Stretch) => ({
  from,
  until,
  seconds: (Date.parse(until) - Date.parse(from)) / 1000,
});

function* seriesRows(series: SeriesReport): Generator<Row> {
  const { device, property, unit, range } = series;
  const names = { device, property, unit };
  const text = range && `range ${range.min ?? ''}..${range.max ?? ''}`;
  yield { record: 'series', ...series, ...series.seconds, seconds: null, text };
  for (const day of series.days) yield { record: 'day', ...names, ...day };
  for (const excursion of series.excursions) {
    const { alert, earlier, approximate } = excursion;
    const remarks = [earlier && 'began before the period', approximate && 'from thinned readings'];
    yield {
      record: 'excursion',
      ...names,
      ...excursion,
      rule: alert,
      text: remarks.filter(Boolean).join('; '),
    };
  }
  for (const gap of series.gaps) yield { record: 'gap', ...names, ...lasting(gap) };
  for (const stretch of series.thinned) yield { record: 'thinned', ...names, ...lasting(stretch) };
}

function* rowsOf(report: Report): Generator<Row> {
  yield { record: 'report', ...lasting(report), text: `gateway ${report.gateway}, zone ${report.timezone}` };
  for (const series of report.series) yield* seriesRows(series);
  for (const { alert, device, from, until, message, acknowledged } of report.alarms) {
    const { by, note } = acknowledged ?? {};
    yield { record: 'alarm', device, from, until, rule: alert, by, note, text: message };
  }
  for (const stretch of report.off) yield { record: 'off', ...lasting(stretch) };
  for (const { kind, time, device, rule, by, note, message } of report.events)
    yield { record: kind, device, from: time, rule, by, note, text: message };
  for (const text of [...report.notes, DISCLAIMER]) yield { record: 'note', text };
}

export function csvText(report: Report): string {
  const lines = Array.from(rowsOf(report), (row) =>
    COLUMNS.map((column) => {
      const value = row[column] ?? '';
      const isTime = value !== '' && (column === 'from' || column === 'until');
      return isTime ? offsetTime(String(value), report.timezone) : cell(value);
    }).join(),
  );
  return `${BYTE_ORDER_MARK}${[COLUMNS.join(), ...lines].join('\n')}\n`;
}
