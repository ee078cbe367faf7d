import { terminalText } from '../../model/terminal-text.js';
import type { MadeReport } from '../report.js';
import type { ReportFormat } from '../request.js';

/** Only the format that is asked for is loaded. */
export async function render(
  { report, plots }: MadeReport,
  format: ReportFormat | 'summary',
): Promise<string> {
  switch (format) {
    case 'json':
      return `${terminalText(JSON.stringify(report))}\n`;
    case 'html':
      return (await import('./page.js')).pageText(report, plots);
    case 'csv':
      return (await import('./csv.js')).csvText(report);
    case 'table':
      return (await import('./table.js')).tableText(report);
    case 'summary':
      return (await import('./table.js')).summaryText(report);
  }
}
