/** Reads pairs such as `light:5120,temp:21.5` and `Temp = 23.4 C`. A label is every word since the last value and its unit. */
import { reject, rejectOverLimit, type DecodeContext, type Decoded, type Sample } from './format.js';
import { readRecord } from './record.js';
import { namedValues, readCell, type Cell } from './rows.js';
import { excerpt } from './text.js';
import { splitUnit, unitCode } from './units.js';
import { isWords, NUMBER } from './value.js';

// These patterns are all sticky: each is tried at one place only, which keeps the scan linear.
const GAP = /[\s,;|]*/y;
const LABEL = /[^:=,;|\t]*/y;
/** A tab after the colon pads a number, but before anything else it ends an empty value. */
const PADDING = /[ \t]*(?=[-+.\d])| */y;
const NUMBER_HERE = new RegExp(NUMBER, 'y');
const WORD = /[^\s,;|]*/y;
/** Text that directly follows a number. It is bounded because it is scanned again if it turns out to be no unit. */
const ATTACHED = /[^\s,;|]{0,20}/y;
const NEXT_LABEL = /[^\s,;|:=\d][^\s,;|:=]* *[:=](?!\/\/)/y;
const UNIT_WORDS = / +([^\s,;|:=]+)(?: ([^\s,;|:=]+))?/y;
const COLON = / *[:=]/y;
const QUOTED = /"([^"]*)"/y;
const CLOCK_TIME = / \d\d?:\d\d[^\s,;|]*/y;

/** Text after a number that is no known unit, but leaves it a number: a full stop, or the like of `mg/dL` and `NTU`. */
const STILL_A_NUMBER = /^(?:\.|[\p{L}%°]+\/\p{L}[\p{L}\d^/]*|NTU|ppt|in)$/u;

/** `0x…` values are what a boot ROM prints. */
const HEX_VALUE = /[:=] ?0x[\da-f]/i;

interface Pair extends Cell {
  readonly name: string;
  /** Whether the value is words with a space after the colon, as in `Status: ready`, which is likely meant for people. */
  readonly prose?: boolean;
}

class Scanner {
  readonly #line: string;
  #at = 0;

  constructor(line: string) {
    this.#line = line;
  }

  /** A value with no label has an empty name. */
  pairs({ limits }: DecodeContext): Pair[] {
    const pairs: Pair[] = [];
    while ((this.#take(GAP), this.#at < this.#line.length)) {
      if (pairs.length >= limits.values) rejectOverLimit('values', 'the line has too many values', limits);
      const start = this.#at;
      const unlabelled = this.#sees(NUMBER_HERE) ? this.#number() : undefined;
      if (unlabelled && !this.#sees(COLON)) {
        pairs.push({ name: '', ...unlabelled });
        continue;
      }
      this.#at = start;
      const label = this.#take(LABEL);
      const ending = this.#line[this.#at++];
      if (ending === ':' || ending === '=') pairs.push(this.#pair(label.trim()));
    }
    return pairs;
  }

  #pair(label: string): Pair {
    const { name, unit } = splitUnit(label);
    const padded = this.#take(PADDING) !== '';
    const number = this.#number();
    if (number) return { name, value: number.value, unit: number.unit ?? unit };
    if (padded && this.#sees(NEXT_LABEL)) return { name, value: '' };
    const quoted = this.#line[this.#at] === '"' && this.#take(QUOTED);
    if (quoted) return { name, value: quoted.slice(1, -1) };

    const start = this.#at;
    const word = this.#take(WORD);
    if (/^[-+]?[\d.]+[a-z_]{2}[^:=]*[:=]/i.test(word))
      reject('run together', `${excerpt(word)} looks like two lines run together; was a newline lost?`);
    // A failed float keeps the unit that the sketch prints after it.
    const failed = /^(?:-?nan|-?inf|ovf|\?)/i.exec(word)?.[0];
    if (failed && (failed === word || unitCode(word.slice(failed.length)))) {
      this.#unit();
      return { name, value: failed };
    }
    if (!isWords(word)) return { name, value: word };
    // Words run to the end of their field, unless another label stands in it.
    this.#take(CLOCK_TIME);
    const end = this.#at;
    this.#take(LABEL);
    if (this.#sees(COLON)) this.#at = end;
    return { name, value: this.#line.slice(start, this.#at), prose: padded };
  }

  /** Takes a number and its unit, or nothing if the word here is not one. */
  #number(): Cell | undefined {
    const start = this.#at;
    const digits = this.#take(NUMBER_HERE);
    if (digits === '') return undefined;
    const attached = this.#take(ATTACHED);
    if (attached === '') return { value: Number(digits), unit: this.#unit() };
    const { unit } = readCell(digits + attached);
    if (unit !== undefined || STILL_A_NUMBER.test(attached)) return { value: Number(digits), unit };
    this.#at = start;
    return undefined;
  }

  /** Takes the next one or two words if they are a unit, and not the next label. */
  #unit(): string | undefined {
    if (this.#line[this.#at] !== ' ') return undefined;
    const start = this.#at;
    UNIT_WORDS.lastIndex = start;
    const [whole, first, second] = UNIT_WORDS.exec(this.#line) ?? [];
    if (whole === undefined) return undefined;
    for (const words of second === undefined ? [first!] : [`${first} ${second}`, first!]) {
      const unit = unitCode(words);
      this.#at = start + whole.indexOf(words) + words.length;
      if (unit !== undefined && !this.#sees(COLON)) return unit;
    }
    this.#at = start;
    return undefined;
  }

  #sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at;
    return pattern.test(this.#line);
  }

  #take(pattern: RegExp): string {
    const start = this.#at;
    if (!this.#sees(pattern)) return '';
    this.#at = pattern.lastIndex;
    return this.#line.slice(start, this.#at);
  }
}

export function decodePairs(line: string, context: DecodeContext): Decoded {
  if (HEX_VALUE.test(line)) return { dropped: 'words' };
  const { columns } = context;
  const pairs = new Scanner(line).pairs(context);
  const isBanner = ({ name, prose }: Pair) =>
    prose === true && !columns?.some((column) => column.toLowerCase() === name.toLowerCase());
  if (pairs.every(isBanner)) return { dropped: 'words' };
  if (columns) return { samples: namedValues(pairs, columns) };

  const labelled: Sample[] = pairs.filter(({ name }) => name !== '');
  // In `temp:21,5` the comma may be a decimal mark or come before a second value, so 21 may be wrong.
  if (labelled.length < pairs.length && /[:=] *[-+]?[\d.]+,[-+]?\d[\d.]*(?![\w.]*[:=])/.test(line))
    reject(
      'value with no label',
      'a value has no label; print one, or name the values in order under `columns`',
    );
  const names = new Set<string>();
  for (const { name } of labelled) {
    if (names.has(name))
      reject('run together', `it has ${excerpt(name)} twice; was a newline lost? If not, set \`columns\``);
    names.add(name);
  }
  return { samples: readRecord(labelled) };
}
