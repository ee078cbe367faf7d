/** A report as text for a terminal, or for the body of a mail. */
import { aligned, terminalText } from '../../model/terminal-text.js';
import { DISCLAIMER, type Report } from '../report.js';
import { daysOf, detailsOf, METHOD, nameOf, notesOf, particularsOf, recordsOf } from './content.js';
import { summaryOf, titleOf, verdictOf, type Table } from './content.js';

function linesOf({ title, head, rows, none }: Table, indent = ''): string[] {
  const body = rows.length > 0 ? aligned([head, ...rows], `${indent}  `) : [`${indent}  ${none}`];
  return ['', indent + title, ...body];
}

function openingOf(report: Report): string[] {
  const notes = notesOf(report).map((note) => `  - ${terminalText(note)}`);
  return [
    titleOf(report),
    ...aligned(particularsOf(report)),
    ...linesOf(summaryOf(report)),
    ...(notes.length > 0 ? ['', 'Notes', ...notes] : []),
  ];
}

export function tableText(report: Report): string {
  const series = report.series.flatMap((one) => [
    '',
    terminalText(nameOf(one)),
    `  ${terminalText(verdictOf(one))}`,
    ...[daysOf(one), ...detailsOf(one, report.timezone)].flatMap((table) => linesOf(table, '  ')),
  ]);
  const records = recordsOf(report).flatMap((table) => linesOf(table));
  return [...openingOf(report), ...series, ...records, '', METHOD, DISCLAIMER, ''].join('\n');
}

/** The first part alone, with a count of the alarms. */
export function summaryText(report: Report): string {
  const { alarms, off } = report;
  const unacknowledged = alarms.filter(({ acknowledged }) => !acknowledged).length;
  const counts = `Alarms: ${alarms.length}. Not acknowledged: ${unacknowledged}. Times that the gateway was off: ${off.length}.`;
  return [...openingOf(report), '', counts, '', DISCLAIMER, ''].join('\n');
}
