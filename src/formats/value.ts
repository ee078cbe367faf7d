/** The one reader of values. Pairs, rows, JSON, forms and tables only find where a value is written. */
import type { Value } from '../model/reading.js';
import { isUnitLike, unitCode } from './units.js';

/** A decimal number, as a part for other patterns. No two of its branches match the same text. */
export const NUMBER = String.raw`[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?`;

export const DECIMAL_MARKS = ['point', 'comma'] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];

export interface Cell {
  /** `undefined` if the value is not known. */
  readonly value: Value | undefined;
  /** The UCUM code of a unit that was written with the value, if it is one that we know. */
  readonly unit?: string | undefined;
  /** Set for a number such as `1,234`, whose comma may mark decimals or thousands. It has no `value`. */
  readonly ambiguous?: true;
}

/** What is known of how a spreadsheet shows numbers. There, unlike in a message, `1,234,567` is no list. */
export interface Sheet {
  readonly mark: DecimalMark | undefined;
}

const WHOLE_NUMBER = new RegExp(`^${NUMBER}$`);
// `ovf` is what Arduino prints for a large float, and `?` what AVR's sprintf prints for any.
const UNKNOWN = /^(?:[-+]?(?:nan|inf|infinity|ovf)|null|unavailable|unknown|n\/a|\?|--+\.-+|)$/i;
const UNKNOWN_WITH_UNIT = /^(?:[-+]?(?:nan|inf|ovf)|\?|--+\.-+)( ?)(.+)$/i;
const TRUE = /^(?:true|on)$/i;
const FALSE = /^(?:false|off)$/i;

const LARGEST_BARE_EXPONENT = 20;

/** Whether digits that could be a number are a code: a number would lose some, or they are hexadecimal such as `37E912`. */
function isCode(digits: string): boolean {
  const exponent = /^\d+e(\d+)$/i.exec(digits)?.[1];
  if (exponent !== undefined) return Number(exponent) > LARGEST_BARE_EXPONENT;
  return digits.length > 15 && /^\d+$/.test(digits) && String(Number(digits)) !== digits.replace(/^0+/, '');
}

/** Reads a value that has no unit and no other mark than a decimal point, as a program writes it. */
export function readPlainValue(raw: unknown): Value | undefined {
  if (typeof raw === 'number') return Number.isFinite(raw) ? raw : undefined;
  if (typeof raw === 'boolean') return raw;
  if (typeof raw !== 'string') return undefined;
  const text = raw.trim();
  if (WHOLE_NUMBER.test(text)) return isCode(text) ? text : readPlainValue(Number(text));
  if (UNKNOWN.test(text)) return undefined;
  return TRUE.test(text) ? true : FALSE.test(text) ? false : text;
}

/** Reads a value of a property that has `type: text`. Only a mark for an unknown value is no text. */
export function readText(raw: unknown): string | undefined {
  if (typeof raw !== 'string') return readPlainValue(raw)?.toString();
  return UNKNOWN.test(raw.trim()) ? undefined : raw.trim();
}

/** Dashes and `None` stand for a missing number, but are also states. The property's `last` value tells which. */
export function standsForNoValue(text: string, last: () => Value | undefined): boolean {
  if (/^[-–—]+$/.test(text)) return typeof last() !== 'string';
  return /^none$/i.test(text) && typeof last() === 'number';
}

const LONGEST_QUANTITY = 64;
const QUANTITY = /^(?:([-+]) ?)?(\d(?:[\d.,' ]*\d)?|[.,]\d+)(e[-+]?\d+)?( *)(.*)$/i;
const NOTATIONS = {
  point: { form: /^(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+)(?:\.\d+)?$/, groups: /[,' ]/g },
  comma: { form: /^(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?$/, groups: /[.' ]/g },
};
const IP_ADDRESS = /^(?:[12]?\d?\d\.){3}[012]\d\d$/;
/** Such as the colour `255,128,100`. */
const LIST = /^\d+(?:(?: \d+)+|(?:,\d+){2,}|(?:\.\d+){2,})$/;

const withPlainSigns = (text: string) =>
  text
    .replace(/[\u00a0\u2009\u202f\uff01-\uff5e]/g, (sign) => sign.normalize('NFKC'))
    .replace(/[−–]/g, '-')
    .replace(/’/g, "'");

/** Reads a number as people write it. Returns `undefined` if the text is none. */
function readQuantity(text: string, sheet: Sheet | undefined): Cell | undefined {
  const parts = QUANTITY.exec(withPlainSigns(text));
  if (!parts) return undefined;
  const [, sign = '', digits = '', exponent = '', gap, beside = ''] = parts;
  // A float that is printed with no decimals may keep its point, as in `4. C`.
  const unit = unitCode(/^\d+$/.test(digits) ? beside.replace(/^\. ?/, '') : beside);
  if (beside !== '' && unit === undefined && !isUnitLike(beside)) return undefined;
  if (isCode(digits + exponent) || IP_ADDRESS.test(digits)) return undefined;
  if (!sheet && beside === '' && LIST.test(digits)) return undefined;
  // `24C` and `5A` are quantities, but `12AB`, `40512C` and `0xFF` are hexadecimal.
  const isHex = gap === '' && /^(?:0x)?[\da-f]+$/i.test(text) && beside !== '';
  if (isHex && (text.length > 5 || !/^[acf]$/i.test(beside))) return undefined;

  const [point, comma] = DECIMAL_MARKS.map((mark) => {
    const { form, groups } = NOTATIONS[mark];
    if (!form.test(digits)) return undefined;
    return readPlainValue(Number(sign + digits.replace(groups, '').replace(',', '.') + exponent));
  });
  if (point === undefined && comma === undefined) return undefined;
  if (point === undefined || comma === undefined || point === comma) return { value: point ?? comma, unit };
  if (sheet?.mark === undefined && digits.includes(',')) return { value: undefined, ambiguous: true };
  return { value: sheet?.mark === 'comma' ? comma : point, unit };
}

/** Reads the text or JSON value that stands where one value is expected. */
export function readCell(raw: unknown, sheet?: Sheet): Cell {
  const value = readPlainValue(raw);
  if (typeof raw !== 'string' || raw.length > LONGEST_QUANTITY) return { value };
  if (typeof value === 'number' && sheet?.mark === 'comma') return readQuantity(raw, sheet) ?? { value };
  if (typeof value !== 'string') return { value };
  const [, gap, beside] = UNKNOWN_WITH_UNIT.exec(value) ?? [];
  // `info` and `nano` are words.
  if (beside !== undefined && (unitCode(beside) || (gap && isUnitLike(beside)))) return { value: undefined };
  return readQuantity(value, sheet) ?? { value };
}

/** Turns a sample's raw value into a number, a boolean or text. Returns `undefined` if it is not known. */
export const readValue = (raw: unknown) => readCell(raw).value;

/** Whether a raw value could be a name: it is no plain number, boolean or mark for an unknown value. */
export const isWords = (raw: unknown) => typeof readPlainValue(raw) === 'string';

/** Reads what devices publish about their connection, as the value of the property `online`. */
export function readPresence(text: unknown): boolean | undefined {
  if (typeof text !== 'string') return undefined;
  return /^(?:online|true)$/i.test(text) ? true : /^(?:offline|false)$/i.test(text) ? false : undefined;
}
