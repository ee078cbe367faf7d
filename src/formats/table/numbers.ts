/** Numbers as spreadsheets show them: decimal commas, groups of thousands, odd minus signs, a unit beside them. */
import type { Cell } from '../rows.js';
import { unitCode } from '../units.js';

export const DECIMAL_MARKS = ['point', 'comma'] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];

const LONGEST = 48;
const PLAIN = /^-?\d+(?:\.\d+)?$/;
const MISSING = /^(?:n\/?a|n\.a\.|-{1,5}(?:[.,]-{1,3})?|[–—]|#[A-Z/0]+[!?]?|#+)$/i;
const SHOWN = /^([-+(]?)(\d(?:[\d.,' ]*\d)?|[.,]\d+)(e[-+]?\d+)?([-)]?) ?(.*)$/i;

const FORMS = {
  point: /^(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+)(?:\.\d+)?$/,
  comma: /^(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?$/,
};

/** The cell's number under each decimal mark that it can be read with, and its unit. */
function meanings(cell: string): (Partial<Record<DecimalMark, number>> & { unit?: string }) | undefined {
  if (cell.length > LONGEST) return undefined;
  const parts = SHOWN.exec(cell.normalize('NFKC').replace(/[−–]/g, '-').replace(/’/g, "'"));
  if (!parts) return undefined;
  const [, before, digits = '', exponent = '', after, beside = ''] = parts;
  const unit = unitCode(beside);
  if ((beside !== '' && unit === undefined) || (before === '(') !== (after === ')')) return undefined;
  const sign = before === '-' || after !== '' ? '-' : '';
  const read = (mark: DecimalMark, groups: RegExp) =>
    FORMS[mark].test(digits)
      ? Number(sign + digits.replace(groups, '').replace(',', '.') + exponent)
      : undefined;
  return { point: read('point', /[,' ]/g), comma: read('comma', /[.' ]/g), unit };
}

/** The decimal marks that these cells prove: a cell proves a mark if it cannot be read with the other. */
export function marksIn(cells: Iterable<string>): Set<DecimalMark> {
  const marks = new Set<DecimalMark>();
  for (const cell of cells) {
    const { point, comma } = meanings(cell) ?? {};
    if ((point === undefined) !== (comma === undefined)) marks.add(point === undefined ? 'comma' : 'point');
  }
  return marks;
}

/** Reads a cell's value and unit. Returns `undefined` for an ambiguous number such as `1,234` if there is no `mark`. */
export function readTableCell(cell: string, mark: DecimalMark | undefined): Cell | undefined {
  if (mark !== 'comma' && PLAIN.test(cell)) return { value: Number(cell) };
  if (MISSING.test(cell)) return { value: null };
  const { point, comma, unit } = meanings(cell) ?? {};
  if (point === undefined || comma === undefined || point === comma)
    return { value: point ?? comma ?? cell, unit };
  if (mark === undefined && cell.includes(',')) return undefined;
  return { value: mark === 'comma' ? comma : point, unit };
}
