/** Parses JSON as small devices write it, within the limits, and turns its nested keys into samples. */
import { isObject, type JsonObject } from '../model/json.js';
import { reject, rejectOverLimit, type Sample } from './format.js';
import { itemNames, keyIn, TIME_KEYS, timeOf } from './json-items.js';
import type { FormatLimits } from './limits.js';
import { fieldText } from './sender.js';
import { unitCode } from './units.js';

/** Refuses a text that is too deep or too wide before any of it is built. */
export function checkJsonSize(text: string, limits: FormatLimits): void {
  if (text.length <= Math.min(limits.nesting, limits.values)) return;
  let depth = 0;
  let values = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = endOfString(text, at);
    else if (character === '}' || character === ']') depth--;
    else if (character === ',') values++;
    else if (character === '{' || character === '[') {
      values++;
      if (++depth > limits.nesting) rejectOverLimit('nesting', 'the JSON is nested too deeply', limits);
    }
  }
  if (values > limits.values) rejectOverLimit('values', 'the JSON has too many values', limits);
}

/** The index of the quote that closes the string at `start`, or the text's end. */
function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
  return at;
}

/** Replaces what `pattern` finds outside strings. The pattern is global, and must also match a quote. */
function replaceUnquoted(text: string, pattern: RegExp, replacement: (found: string) => string): string {
  let [mended, copied] = ['', 0];
  pattern.lastIndex = 0;
  for (let found; (found = pattern.exec(text));) {
    if (found[0] === '"') pattern.lastIndex = endOfString(text, found.index) + 1;
    else
      [mended, copied] = [
        mended + text.slice(copied, found.index) + replacement(found[0]),
        pattern.lastIndex,
      ];
  }
  return mended + text.slice(copied);
}

/** Replaces `nan`, `inf`, `ovf` and `?` with `null`. A sketch writes these into its JSON when it prints a failed float. */
const withNulls = (text: string) =>
  replaceUnquoted(text, /"|-?\b(?:nan|infinity|inf|ovf)\b|\?/gi, () => 'null');

/** Quotes the integers that `JSON.parse` might round, so that a long id keeps its digits. */
export const withLongIntegersQuoted = (text: string) =>
  /\d{16}/.test(text)
    ? replaceUnquoted(text, /"|(?<![\w.+-])\d{16,}(?![\w.])/g, (digits) => `"${digits}"`)
    : text;

function tryParse(text: string): { value: unknown } | Error {
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    return error as Error;
  }
}

/** The documents of a message: one, or one on each line. */
export function parseJsonDocuments(text: string, limits: FormatLimits): unknown[] {
  checkJsonSize(text, limits);
  const strict = tryParse(text);
  if ('value' in strict) return [strict.value];
  const mended = withNulls(text);
  const lenient = mended === text ? strict : tryParse(mended);
  if ('value' in lenient) return [lenient.value];
  const lines = /\}\s*\n\{/.test(mended) ? tryParse(`[${mended.replace(/\}\s*\n\{/g, '},{')}]`) : strict;
  return 'value' in lines
    ? (lines.value as unknown[])
    : reject('bad JSON', `it is not JSON: ${strict.message}`);
}

/** Parses a message whose documents must all be objects. `what` names such a message in the rejection. */
export function parseJsonObjects(text: string, limits: FormatLimits, what: string): JsonObject[] {
  const documents = parseJsonDocuments(text, limits).flat();
  return documents.every(isObject)
    ? documents
    : reject('wrong shape', `${what} is a JSON object, and this is not`);
}

export interface Flattening extends Pick<Sample, 'device' | 'time'> {
  /** Whether a key, at any depth, holds no reading. */
  readonly skip?: (key: string, holder: JsonObject) => boolean;
  /** The unit of a value, given its innermost key. */
  readonly unit?: (key: string, holder: JsonObject) => string | undefined;
}

/** Adds a sample for each leaf, named by its keys, and its items' names or positions, with `prefix` before them. */
export function flatten(
  object: JsonObject,
  prefix: string,
  how: Flattening,
  samples: Sample[] = [],
): Sample[] {
  for (const key in object) {
    if (how.skip?.(key, object)) continue;
    addLeaves(object[key], prefix === '' ? key : `${prefix}_${key}`, how.unit?.(key, object), how, samples);
  }
  return samples;
}

function addLeaves(
  value: unknown,
  name: string,
  unit: string | undefined,
  how: Flattening,
  samples: Sample[],
): void {
  if (isObject(value)) flatten(value, name, how, samples);
  else if (Array.isArray(value)) addItems(value, name, unit, how, samples);
  else samples.push({ device: how.device, name, value, unit, time: how.time });
}

function addItems(
  items: readonly unknown[],
  prefix: string,
  unit: string | undefined,
  how: Flattening,
  samples: Sample[],
): void {
  const names = items.some(isObject) ? itemNames(items) : [];
  for (const [index, item] of items.entries()) {
    const { name: own = index, keys = [] } = names[index] ?? {};
    const name = `${prefix}_${own}`;
    if (!isObject(item) || keys.length === 0) {
      addLeaves(item, name, unit, how, samples);
      continue;
    }
    const time = timeOf(item);
    const within = time === undefined ? how : { ...how, time };
    const [valueKey, unitKey] = [keyIn(item, 'value'), keyIn(item, 'unit')];
    const described = [...keys, ...(time === undefined ? [] : TIME_KEYS.map((key) => keyIn(item, key)))];
    if (valueKey !== undefined) {
      const stated = fieldText(item[unitKey ?? '']);
      addLeaves(item[valueKey], name, unitCode(stated) ?? (stated || unit), within, samples);
      described.push(valueKey, unitKey);
    }
    flatten(
      Object.fromEntries(Object.entries(item).filter(([key]) => !described.includes(key))),
      name,
      within,
      samples,
    );
  }
}

/**
 * Makes a map from key to unit out of lists of keys by unit. Unlike an object, it has no inherited key such as
 * `constructor`.
 */
export const unitTable = (keysByUnit: Readonly<Record<string, string>>): ReadonlyMap<string, string> =>
  new Map(
    Object.entries(keysByUnit).flatMap(([unit, keys]) => keys.split(' ').map((key) => [key, unit] as const)),
  );
