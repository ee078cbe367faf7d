import type { Value } from '../model/reading.js';

/** A decimal number, as a part for other patterns. No two of its branches match the same text. */
export const NUMBER = String.raw`[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?`;

const WHOLE_NUMBER = new RegExp(`^${NUMBER}$`);
// `ovf` is what Arduino prints for a large float, and `?` what AVR's sprintf prints for any.
const UNKNOWN = /^(?:[-+]?(?:nan|inf|infinity|ovf)|null|unavailable|unknown|n\/a|\?|)$/i;
const TRUE = /^(?:true|on)$/i;
const FALSE = /^(?:false|off)$/i;

/** Turns a sample's raw value into a number, a boolean or text. Returns `undefined` if it says that the value is not known. */
export function readValue(raw: unknown): Value | undefined {
  if (typeof raw === 'number') return Number.isFinite(raw) ? raw : undefined;
  if (typeof raw === 'boolean') return raw;
  if (typeof raw !== 'string') return undefined;
  const text = raw.trim();
  if (WHOLE_NUMBER.test(text)) return readValue(Number(text));
  if (UNKNOWN.test(text)) return undefined;
  return TRUE.test(text) ? true : FALSE.test(text) ? false : text;
}

/** Whether a raw value is text, rather than a number, a boolean or a mark for an unknown value. */
export const isWords = (raw: unknown) => typeof readValue(raw) === 'string';

/** Reads what devices publish about their connection, as the value of the property `online`. */
export function readPresence(text: unknown): boolean | undefined {
  if (typeof text !== 'string') return undefined;
  return /^(?:online|true)$/i.test(text) ? true : /^(?:offline|false)$/i.test(text) ? false : undefined;
}
