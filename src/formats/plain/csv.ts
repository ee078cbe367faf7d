/** The format `csv`: rows of values, named by a header or by `columns`. A header holds for later messages too. */
import { eachLine, LINE_END } from '../each-line.js';
import type { DecodeContext, Decoded, Format } from '../format.js';
import { decodeRow, type RowKind } from './rows.js';

function decode(text: string, context: DecodeContext): Decoded {
  let kind: RowKind = LINE_END.test(text) ? 'opening' : 'csv';
  return eachLine(text, context, (line) => {
    if (line.startsWith('#')) return { dropped: 'comment' };
    const ofThisLine = kind;
    kind = 'csv';
    return decodeRow(line, context, ofThisLine);
  });
}

export const format: Format = { decode };
