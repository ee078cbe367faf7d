/** Reads pairs such as `light:5120,temp:21.5` and `Temp = 23.4 C`. A label is every word since the last value and its unit. */
import { normaliseName } from '../../model/reading.js';
import { reject, rejectOverLimit, type DecodeContext, type Decoded } from '../format.js';
import { withoutPairBrackets } from './brackets.js';
import { readRecord } from './record.js';
import { namedValues } from './rows.js';
import { excerpt } from '../text.js';
import { isUnitLike, splitUnit, unitCode } from '../units.js';
import { readCell, readValue } from '../value.js';

// These patterns are all sticky: each is tried at one place only, which keeps the scan linear.
const GAP = /[\s,;|]*/y;
const LABEL = /[^:=,;|\t]*/y;
/** A tab after the colon pads a number, but before anything else it ends an empty value. */
const PADDING = /[ \t]*(?=[-+−.\d])| */y;
const WORD = /[^\s,;|]*/y;
/** A word that may be a number. It is bounded because it is scanned again if it turns out to be none. */
const NUMBER_WORD = /(?:[-+−–] (?=\d))?[-+−–]?\.?\d[^\s,;|]{0,40}(?![^\s,;|])/y;
/** The usual value: a plain number that ends its field, so that none of the other forms need be tried. */
const PLAIN_FIELD = /-?\d{1,15}(?:\.\d{1,15})?(?=$|[\t;|]|, ?[a-z])/iy;
/** Digits with commas among them, and any unit that touches them. */
const WITH_COMMAS = /[-+−]?\d[\d.]{0,20}(?:,\d[\d.]{0,20}){1,4}[^\s,;|:=]{0,16}(?![^\s,;|])/y;
/** The first half of `21.5°C/70.7°F` or `21.5°C(70.7°F)`. */
const FIRST_OF_TWO = /[-+−]?\d[\d.]{0,20}[^\s\d,;|:=/(]{1,8}(?=[/(][-+−]?\d)/y;
const NEXT_LABEL = /[^\s,;|:=\d][^\s,;|:=]* *[:=](?!\/\/)/y;
const UNIT_WORDS = / +([^\s,;|:=]+)(?: ([^\s,;|:=]+))?/y;
/** What shows that a word after a number does not begin the next label. */
const END_OF_FIELD = / {2}| *(?:[\t,;|]|$)/y;
const CAPITAL = / \p{Lu}/uy;
const COLON = / *[:=]/y;
const ENCLOSED = /"[^"]*"|\[[^[\]]*\]|\( *[-+]?\d[^()]*\)/y;
const HEX_BYTES = /[\da-f]{2}(?: [\da-f]{2}){3,31}(?![^\s,;|])/iy;
const CLOCK_TIME = / \d\d?:\d\d[^\s,;|]*/y;

/** What may follow a number to end a sentence or a message. */
const END_MARK = /[.!#$*~>]$/;
const RUN_TOGETHER = /^[-+]?(?:\d+[a-z_]{2}|\d*\.\d*[a-z_])[^:=]*[:=]/i;
const CODE = /^(?=.*\d)[\da-f ]+$/i;

const isProse = (value: string) => typeof readValue(value) === 'string' && !CODE.test(value);

interface Pair {
  /** Empty for a value with no label. */
  readonly name: string;
  readonly value: string;
  readonly unit?: string | undefined;
  /** Whether the pair is likely meant for people, as `Status: ready` and `Chip ID: 0x60` are. */
  readonly prose?: boolean;
}

/** Finds where each label and value is. What a value means is left to `readCell`. */
class Scanner {
  readonly #line: string;
  readonly #context: DecodeContext;
  /** Whether semicolons separate the pairs, which leaves the comma free to mark decimals. */
  readonly #hasSemicolons: boolean;
  #at = 0;

  constructor(line: string, context: DecodeContext) {
    this.#line = line;
    this.#context = context;
    this.#hasSemicolons = line.includes(';');
  }

  pairs(): Pair[] {
    const { limits } = this.#context;
    const pairs: Pair[] = [];
    while ((this.#take(GAP), this.#at < this.#line.length)) {
      if (pairs.length >= limits.values) rejectOverLimit('values', 'the line has too many values', limits);
      const start = this.#at;
      if (this.#isUnlabelledNumber()) {
        pairs.push({ name: '', value: this.#line.slice(start, this.#at) });
        continue;
      }
      this.#at = start;
      const label = this.#take(LABEL);
      const ending = this.#line[this.#at++];
      if (this.#line.startsWith('=> ', this.#at - 1)) this.#at++;
      if (ending === ':' || ending === '=') pairs.push(this.#pair(label.trim()));
    }
    return pairs;
  }

  /** In `2nd probe: 4` and `5v rail: 4.9`, the digits begin a label. */
  #isUnlabelledNumber(): boolean {
    const word = this.#take(NUMBER_WORD);
    if (word === '') return false;
    const { value, unit } = readCell(word);
    if (typeof value !== 'number') return false;
    if (/[\d.]$/.test(word)) this.#takeUnit('');
    else if (unit === undefined && !word.includes('/') && !this.#sees(END_OF_FIELD)) return false;
    return !this.#sees(COLON);
  }

  #pair(label: string): Pair {
    const { name, unit } = splitUnit(label);
    const { declared } = this.#context;
    const padded = this.#take(PADDING) !== '';
    const start = this.#at;
    if (this.#take(PLAIN_FIELD)) return { name, value: this.#line.slice(start, this.#at), unit };
    const enclosed = this.#take(ENCLOSED);
    if (enclosed) {
      const inside = enclosed.slice(1, -1);
      const after = unitCode(this.#takeUnit(label));
      const isList = enclosed[0] !== '"' && inside.includes(',') && !(after ?? readCell(inside).unit);
      if (isList && typeof readValue(inside) !== 'string')
        reject(
          'value with no label',
          `${excerpt(enclosed)} may be one value or several; print a decimal point`,
        );
      const value = isList ? enclosed : inside;
      return { name, value, unit: after ?? unit, prose: padded && enclosed[0] !== '"' && isProse(value) };
    }
    const isText = declared?.size && declared.get(normaliseName(name)) === 'text';
    const bytes = this.#take(HEX_BYTES);
    if (isText ? bytes : /[a-f]/i.test(bytes)) return { name, value: bytes };
    this.#at = start;
    const first = isText ? '' : this.#take(FIRST_OF_TWO);
    if (first && readCell(first).unit) {
      this.#take(WORD);
      return { name, value: first };
    }
    this.#at = start;
    if (!isText && this.#takeNumber(label))
      return { name, value: this.#line.slice(start, this.#at).replace(END_MARK, ''), unit };
    this.#at = start;
    if (
      padded &&
      this.#sees(NEXT_LABEL) &&
      !/^[\da-f]{2}:[\da-f]{2}:/i.test(this.#line.slice(start, start + 6))
    )
      return { name, value: '' };

    const word = this.#take(WORD);
    if (RUN_TOGETHER.test(word))
      reject('run together', `${excerpt(word)} looks like two lines run together; was a newline lost?`);
    if (!isText && typeof readValue(word) !== 'string') {
      // A failed float keeps the unit that the sketch prints after it.
      if (word !== '' && readValue(word) === undefined) this.#takeUnit(label);
      return { name, value: word };
    }
    // Words run to the end of their field, unless another label stands in it.
    this.#take(CLOCK_TIME);
    const end = this.#at;
    this.#take(LABEL);
    if (this.#sees(COLON)) this.#at = end;
    const value = this.#line.slice(start, this.#at);
    return { name, value, prose: /^0x[\da-f]/i.test(value) || (padded && isProse(value)) };
  }

  /** Takes a number and its unit, and returns whether there was one. */
  #takeNumber(label: string): boolean {
    const start = this.#at;
    // A comma separates values, unless a unit follows, semicolons do that, or `columns` expects only one.
    const withCommas = this.#take(WITH_COMMAS);
    if (withCommas && typeof readValue(withCommas) !== 'string') {
      const hasUnit = !/[\d.]$/.test(withCommas) || unitCode(this.#takeUnit(label)) !== undefined;
      const { columns } = this.#context;
      if (columns ? columns.length === 1 : hasUnit || this.#hasSemicolons) return true;
    }
    this.#at = start;
    const word = this.#take(NUMBER_WORD);
    if (typeof readValue(word.replace(END_MARK, '')) !== 'number') return false;
    if (/\d\.?$/.test(word)) this.#takeUnit(label);
    return true;
  }

  /** Takes and returns the next one or two words if they are a unit, and not the next label. */
  #takeUnit(label: string): string {
    const start = this.#at;
    UNIT_WORDS.lastIndex = start;
    const [whole, first, second] = UNIT_WORDS.exec(this.#line) ?? [];
    if (whole === undefined || first === undefined) return '';
    for (const words of second === undefined ? [first] : [`${first} ${second}`, first]) {
      this.#at = start + whole.indexOf(words) + words.length;
      if (this.#sees(COLON)) continue;
      // After `4.`, a word that is no known unit begins the next sentence.
      if (this.#line[start - 1] === '.' && unitCode(words) === undefined) continue;
      if (unitCode(words) !== undefined) return words;
      // Where labels begin with a capital, as in `Weight: 13 stone Brood: 27`, a word in lower case begins none.
      const beginsNoLabel = this.#sees(CAPITAL) && /^\p{Lu}/u.test(label) && /^\p{Ll}+$/u.test(words);
      const hasSigns = /[/°%]/.test(words) && !/^\p{Lu}\p{Ll}/u.test(words);
      if (isUnitLike(words) && (this.#sees(END_OF_FIELD) || beginsNoLabel || hasSigns)) return words;
    }
    this.#at = start;
    return '';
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

/** Whether the configuration names this label, under `columns` or `properties`. */
export function isDeclared(label: string, { columns, declared }: DecodeContext): boolean {
  const name = normaliseName(label);
  return declared?.has(name) === true || columns?.some((column) => normaliseName(column) === name) === true;
}

/** `temp:21,5` and `lux:1 234.5` may each be one value or two. */
const SPLIT_NUMBER =
  /[:=][ \t]*[-+−]?(?:[\d.]+,[-+]?\d|[1-9]\d{0,2} (?:0\d\d|\d{3}(?=[.,]\d| ?[\p{L}%°])))(?![\w.]*[:=])/u;

const ID = /^id$/i;
const NUMBERED_SENDER = /^(?:node|device|station|sensor|probe) #?(\d+)$/i;

export function decodePairs(line: string, context: DecodeContext): Decoded {
  const { columns } = context;
  const pairs = new Scanner(withoutPairBrackets(line), context).pairs();
  if (pairs.every(({ name, prose }) => prose && !isDeclared(name, context))) return { dropped: 'words' };
  if (columns) return { samples: namedValues(pairs, columns, context) };

  const labelled = pairs.filter(({ name }) => name !== '');
  if (labelled.length < pairs.length && SPLIT_NUMBER.test(line))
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
  // In `Node 3: temp=4`, the first label names the sender.
  const sender = pairs[0]!.value === '' ? NUMBERED_SENDER.exec(pairs[0]!.name) : null;
  if (sender && labelled.length > 1 && labelled[1]!.value !== '' && !/\d/.test(labelled[1]!.name))
    labelled[0] = { name: 'id', value: sender[1]! };
  return { samples: readRecord(labelled, context, ID) };
}
