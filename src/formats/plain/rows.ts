/** Reads rows: lines of values with no labels, which a header or `columns` names. */
import { normaliseName } from '../../model/reading.js';
import { reject, rejectOverLimit, type DecodeContext, type Decoded, type Sample } from '../format.js';
import { readRecord } from './record.js';
import { readTime } from '../time.js';
import { splitUnit, unitCode } from '../units.js';
import { isWords, readCell } from '../value.js';

type RawValue = Pick<Sample, 'value' | 'unit'>;

const DECIMAL_COMMA = /^[-+]?\d+,\d+$/;

/** Names values by their position. A date and time before them is their time, as it is in a table with no header. */
function numbered(cells: readonly RawValue[]): Sample[] {
  const first = cells[0]?.value;
  const time =
    cells.length > 1 && typeof first === 'string' && first.includes(':') ? readTime(first) : undefined;
  const values = time === undefined ? cells : cells.slice(1);
  return values.map((cell, index) => ({
    name: values.length > 1 ? `value_${index + 1}` : '',
    ...cell,
    time,
  }));
}

/** Gives each cell its name. A row of the wrong length is rejected: after a lost newline, its values would be misnamed. */
export function namedValues(
  cells: readonly RawValue[],
  names: readonly string[] | undefined,
  context: DecodeContext,
  namedBy = '`columns`',
): Sample[] {
  if (!names) return numbered(cells);
  if (cells.length !== names.length)
    reject(
      'wrong number of values',
      `it has ${cells.length} values and ${namedBy} names ${names.length}; was a newline lost?`,
    );
  const fields = cells.map(({ value, unit }, index) => {
    const column = splitUnit(names[index]!);
    return { name: column.name, value, unit: unit ?? column.unit };
  });
  return readRecord(
    fields.filter(({ name }) => name !== ''),
    context,
  );
}

function splitQuoted(line: string, separator: string): string[] {
  const cells = [''];
  let quoted = false;
  for (let at = 0; at < line.length; at++) {
    const character = line[at]!;
    if (character === '"' && quoted && line[at + 1] === '"') cells[cells.length - 1] += line[at++]!;
    else if (character === '"') quoted = !quoted;
    else if (character === separator && !quoted) cells.push('');
    else cells[cells.length - 1] += character;
  }
  return cells;
}

function splitCells(line: string, { limits }: DecodeContext): string[] {
  const quoted = line.includes('"');
  const outside = quoted ? line.replace(/"[^"]*"/g, '') : line;
  // A comma comes last, since beside any of the others it is a decimal mark.
  const separator = [';', '\t', '|', ','].find((candidate) => outside.includes(candidate));
  const tidy = separator === '\t' ? line.replace(/,\t/g, '\t') : line;
  if (separator && outside.split(separator, limits.values + 1).length > limits.values)
    rejectOverLimit('values', 'the row has too many values', limits);
  const cells = quoted ? splitQuoted(tidy, separator ?? ',') : tidy.split(separator ?? ',');
  const trimmed = cells.map((cell) => cell.trim());
  if ((separator ?? ',') === ',') return trimmed;
  return trimmed.map((cell) => (DECIMAL_COMMA.test(cell) ? cell.replace(',', '.') : cell));
}

const isText = (cell: string) => typeof readCell(cell).value === 'string' && readTime(cell) === undefined;
/** A number before a word that is no known unit may also be a name, such as `5v`, or a banner, such as `3 sensors`. */
const mayBeText = (cell: string) => isWords(cell) && /\p{L}/u.test(cell) && readCell(cell).unit === undefined;
const COUNT_OF_THINGS = /^\d+ \p{L}{4,}\.?$/u;
const isSentence = (cell: string) => /[.!:]$/.test(cell) || cell.split(' ', 5).length > 4;

/**
 * What is known of a line: nothing (`any`), that it is CSV (`csv`), or that it opens a CSV message of several lines
 * (`opening`).
 */
export type RowKind = 'any' | 'csv' | 'opening';

export function decodeRow(line: string, context: DecodeContext, kind: RowKind): Decoded {
  const { memory, columns } = context;
  const names = columns ?? memory.header;
  const mayBeProse = kind === 'any';
  // Where one value is expected, a comma separates nothing.
  const isOneValue =
    names?.length === 1 &&
    (columns || memory.confirmed || !mayBeProse) &&
    line.includes(',') &&
    !isText(line);
  let texts = isOneValue ? [line] : splitCells(line, context);
  if (mayBeProse && COUNT_OF_THINGS.test(line) && mayBeText(line)) return { dropped: 'words' };
  if (mayBeProse && !isOneValue && texts.length === 1 && line.includes(' '))
    texts = spacedNumbers(line, context) ?? texts;
  // Many sketches print a separator after every value, the last too.
  if (texts.length > 1 && texts.at(-1) === '' && texts.length !== names?.length) texts.pop();
  const cells = texts.map((value) => ({ value }));
  const fits = texts.length === names?.length;

  const isDeclaredText = (index: number) =>
    fits && context.declared?.get(normaliseName(names[index]!)) === 'text' && texts[index] !== names[index];
  const words = texts.filter((cell, index) => isText(cell) && !isDeclaredText(index)).length;
  const isName = (cell: string, index: number) =>
    !isDeclaredText(index) && (isText(cell) || (mayBeText(cell) && (!fits || cell === names[index])));
  if (words > 0 && texts.every((cell, index) => cell === '' || isName(cell, index))) {
    // Words in the midst of rows are more often "Error, retrying" than a new header.
    const isProse = texts.length === 1 || texts.some(isSentence) || (memory.confirmed && line.includes(', '));
    if (mayBeProse && isProse) return { dropped: 'words' };
    const headed = memory.confirmed || (!context.serial && memory.header !== undefined);
    const isRow = kind === 'csv' && fits && headed && texts.join() !== memory.header?.join();
    if (!isRow) return takeHeader(texts, context);
  }
  if (words > 0 && mayBeProse && !fits) return { dropped: 'words' };
  // Until rows have confirmed it, a header may be a banner, or left from the sketch that ran before.
  const doubtful = mayBeProse && !columns && !memory.confirmed && cells.length === 1;
  const samples = namedValues(
    cells,
    doubtful ? undefined : names,
    context,
    columns ? '`columns`' : 'the header',
  );
  memory.confirmed = !doubtful;
  return { samples };
}

function takeHeader(names: readonly string[], { memory, limits }: DecodeContext): Decoded {
  if (names.length > limits.properties)
    rejectOverLimit('properties', 'the header has too many names', limits);
  if (names.some(({ length }) => length > limits.name))
    rejectOverLimit('name', 'a name in the header is too long', limits);
  [memory.header, memory.confirmed] = [names, false];
  return { dropped: 'header' };
}

/** Splits a line of numbers with spaces between them, such as `512 21.5`, which the Arduino plotter accepts. */
function spacedNumbers(line: string, { limits }: DecodeContext): string[] | undefined {
  const words: string[] = [];
  for (const word of line.split(/ +/, limits.values + 1))
    words.push(/\d$/.test(words.at(-1) ?? '') && unitCode(word) ? `${words.pop()} ${word}` : word);
  return words.some(isText) ? undefined : words;
}
