/** Layout for people. All text passes through `terminalText`, since much of it comes from devices. */
import { terminalText } from '../model/terminal-text.js';

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const warn = (text: string) => void process.stderr.write(`${terminalText(text)}\n`);

/** Past this a cell overflows its column, rather than widening every row. */
const WIDEST_COLUMN = 40;

export function aligned(rows: readonly (readonly string[])[], indent = '  '): string[] {
  const cells = rows.map((row) => row.map(terminalText));
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, { length }] of row.slice(0, -1).entries())
      widths[column] = Math.max(widths[column] ?? 0, length > WIDEST_COLUMN ? 0 : length);
  return cells.map((row) =>
    (indent + row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')).trimEnd(),
  );
}

/** Several lines, such as a rule's text, with their line ends and tabs kept. */
export const terminalLines = (text: string) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => line.split('\t').map(terminalText).join('\t'));

export const jsonText = (value: unknown) => terminalText(JSON.stringify(value));
