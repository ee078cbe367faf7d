/** What spreadsheets add to the ways of writing a value: marks for a gap, and accountants' negative numbers. */
import { DECIMAL_MARKS, readCell, type Cell, type DecimalMark } from '../value.js';

const MISSING = /^(?:n\/?a|n\.a\.|-{1,5}(?:[.,]-{1,3})?|[–—]|#[A-Z/0]+[!?]?|#+)$/i;
const NEGATIVE = /^\(([\d.,' ]+)\)|^([\d.,' ]+)[-−](?= |$)/;

export function readTableCell(text: string, mark: DecimalMark | undefined): Cell {
  if (MISSING.test(text)) return { value: undefined };
  const cell = readCell(text.replace(NEGATIVE, '-$1$2'), { mark });
  return typeof cell.value === 'string' ? { value: text } : cell;
}

/** The decimal marks that these cells prove: a cell proves a mark that it has if it is the same number under both. */
export function marksIn(cells: Iterable<string>): Set<DecimalMark> {
  const marks = new Set<DecimalMark>();
  for (const cell of cells) {
    const signs = /^\D{0,2}?([\d.,' ’\u00a0\u202f]*\d)/.exec(cell)?.[1]?.match(/[.,]/g);
    if (!signs) continue;
    const [point, comma] = DECIMAL_MARKS.map((mark) => readTableCell(cell, mark).value);
    if (typeof point !== 'number' || point !== comma) continue;
    // A sign that comes twice stands between thousands.
    const isGrouping = signs.at(-1) === signs.at(-2);
    marks.add((signs.at(-1) === '.') !== isGrouping ? 'point' : 'comma');
  }
  return marks;
}
