/** SPARQL 1.1 Query Results CSV, which drops the types of terms, and TSV, which keeps them. */
import { terminalText } from '../../model/terminal-text.js';
import type { Term } from '../../rdf/term.js';
import { fullText, turtleText } from './term-text.js';
import { lines, tabular, type Writer } from './writer.js';

const NUMBER = /^[+-](\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** A spreadsheet runs a cell that begins like a formula, even in quotes, unless an apostrophe comes first. */
function csvCell(term: Term | undefined, terminal: boolean): string {
  if (!term) return '';
  const value = term.kind === 'blank' ? fullText(term) : term.value;
  const shown = terminal ? terminalText(value) : value;
  const text = /^\s*[=+\-@＝＋－＠]/.test(shown) && !NUMBER.test(shown) ? `'${shown}` : shown;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const writeCsv: Writer = (result, { terminal }) => {
  const table = tabular(result);
  if (table.kind === 'boolean') return `${table.value}\r\n`;
  const rows = table.rows.map((row) =>
    table.variables.map((_, column) => csvCell(row[column], terminal)).join(','),
  );
  return lines([table.variables.join(','), ...rows], '\r\n');
};

export const writeTsv: Writer = (result) => {
  const table = tabular(result);
  if (table.kind === 'boolean') return `${table.value}\n`;
  const rows = table.rows.map((row) =>
    table.variables.map((_, column) => (row[column] ? turtleText(row[column]) : '')).join('\t'),
  );
  return lines([table.variables.map((name) => `?${name}`).join('\t'), ...rows]);
};
