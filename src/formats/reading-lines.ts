/** Stored readings as they are exported: CSV that `replay` reads, or JSON. */
import type { Reading, Value } from '../model/reading.js';
import { isoTime } from '../model/iso-time.js';
import { memoize } from '../model/memoize.js';
import { terminalText } from '../model/terminal-text.js';

export const CSV_HEADER = 'time,device,property,value,unit\n';

/** Excel reads a CSV file as UTF-8 only if it begins with this. */
export const BYTE_ORDER_MARK = '\uFEFF';

const nameCell = memoize(cell);

export function jsonLine({ time, device, property, value, unit }: Reading): string {
  return terminalText(JSON.stringify({ time: isoTime(time), device, property, value, unit }));
}

export function csvLine({ time, device, property, value, unit = '' }: Reading): string {
  return `${isoTime(time)},${nameCell(device)},${nameCell(property)},${cell(value)},${nameCell(unit)}`;
}

/**
 * A spreadsheet runs a cell that begins like a formula, even in quotes, unless an apostrophe comes first. `replay`
 * takes one off again. Semicolons and tabs are quoted since some spreadsheets split at them.
 */
export function cell(value: Value): string {
  if (typeof value !== 'string') return String(value);
  const text = /^(?:\s*[=+\-@＝＋－＠]|['\t\r\n])/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
