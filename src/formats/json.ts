/** Plain JSON: an object, an array of objects, an array of values, or one value. */
import { isObject, type JsonObject } from '../model/json.js';
import type { DecodeContext, Decoded, Format, Sample } from './format.js';
import { flatten, parseJsonDocuments } from './json-text.js';
import { readRecord } from './record.js';
import { namedValues } from './rows.js';

const AS_THEY_ARE = {};

const isNamedValue = (item: unknown): item is JsonObject =>
  isObject(item) && typeof item.name === 'string' && 'value' in item && !('property' in item);

function samplesOf(document: unknown, context: DecodeContext): Sample[] {
  if (isObject(document)) return readRecord(flatten(document, '', AS_THEY_ARE));
  if (!Array.isArray(document)) return [{ name: context.columns?.[0] ?? '', value: document }];
  // In a list of `{ name, value }`, each item would otherwise be a reading of the same property, `value`.
  if (document.length > 1 && document.every(isNamedValue))
    return document.flatMap(({ name, ...rest }) => samplesOf({ property: name, ...rest }, context));
  if (document.some((item) => typeof item === 'object' && item !== null))
    return document.flatMap((item) => samplesOf(item, context));
  return namedValues(
    document.map((value: unknown) => ({ value })),
    context.columns,
  );
}

export function decodeJson(text: string, context: DecodeContext): Decoded {
  const documents = parseJsonDocuments(text, context.limits);
  return { samples: samplesOf(documents.length === 1 ? documents[0] : documents, context) };
}

export const format: Format = { decode: decodeJson };
