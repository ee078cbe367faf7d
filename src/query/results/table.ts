/** Aligned columns, for a person. */
import { terminalText } from '../../model/terminal-text.js';
import { XSD } from '../../rdf/namespaces.js';
import { shortIris } from '../../rdf/nquads.js';
import type { Term } from '../../rdf/term.js';
import { fullText } from './term-text.js';
import { lines, tabular, type Writer } from './writer.js';

/** One long text would otherwise push every row's later columns off the screen. */
const WIDEST_PADDING = 80;

const WIDE =
  /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}]/gu;
const widthOf = (text: string) => [...text.replace(/\p{M}/gu, '').replace(WIDE, '  ')].length;

export const writeTable: Writer = (result, { prefixes }) => {
  const table = tabular(result);
  if (table.kind === 'boolean') return `${table.value}\n`;
  const shorten = shortIris(prefixes);
  const cell = (term: Term | undefined) => {
    if (!term) return '';
    return term.datatype.startsWith(XSD) && term.value !== ''
      ? terminalText(term.value)
      : fullText(term, shorten);
  };
  const rows = table.rows.map((row) => table.variables.map((_, column) => cell(row[column])));
  const widths = table.variables.map((name, column) =>
    rows.reduce(
      (widest, row) => Math.max(widest, Math.min(widthOf(row[column]!), WIDEST_PADDING)),
      widthOf(name),
    ),
  );
  const line = (cells: readonly string[]) =>
    cells
      .map((text, column) => text + ' '.repeat(Math.max(0, widths[column]! - widthOf(text))))
      .join('  ')
      .trimEnd();
  return lines([table.variables, widths.map((width) => '-'.repeat(width)), ...rows].map(line));
};
