/** Rows that a header or `columns` names. A header holds for later messages too. */
import { eachLine } from './each-line.js';
import type { Context, Decoded, Format } from './format.js';
import { decodeRow } from './rows.js';

const decodeLine = (line: string, context: Context): Decoded =>
  line.startsWith('#') ? { dropped: 'comment' } : decodeRow(line, context, true);

export const format: Format = { decode: (text, context) => eachLine(text, context, decodeLine) };
