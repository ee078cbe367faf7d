/** How the items of a JSON list name themselves. A name stays when other items come and go, which a position does not. */
import { isObject, type JsonObject } from '../model/json.js';
import type { CarriedTime } from './format.js';
import { fieldText } from './sender.js';
import { readTime } from './time.js';

const OF_VALUE = ['property', 'name', 'value_type', 'type', 'key', 'label', 'variable'];
const OF_ITEM = ['name', 'label', 'sensor', 'probe', 'id'];
export const TIME_KEYS = ['timestamp', 'time', 'ts'];

/** Finds a key in whatever case it is written. */
export const keyIn = (item: JsonObject, key: string) =>
  Object.keys(item).find((own) => own.toLowerCase() === key);

const keysIn = (item: JsonObject, keys: readonly string[]) => keys.flatMap((key) => keyIn(item, key) ?? []);

export function timeOf(item: JsonObject): CarriedTime | undefined {
  return keysIn(item, TIME_KEYS).flatMap((key) => readTime(item[key]) ?? [])[0];
}

/** The keys that say what an item's `value` is a value of, the best first. */
export function valueNames(item: JsonObject): string[] {
  return keyIn(item, 'value') ? keysIn(item, OF_VALUE).filter((key) => typeof item[key] === 'string') : [];
}

function namingKeys(item: JsonObject): string[] {
  // A number names a sensor beside its measurements. Beside a time it numbers a row, and beside only text it is a code.
  const isName = (key: string) =>
    typeof item[key] === 'string' ||
    (/^id$/i.test(key) &&
      timeOf(item) === undefined &&
      Object.keys(item).some(
        (other) => other !== key && (typeof item[other] !== 'string' || /^-?[\d.]+$/.test(item[other])),
      ));
  const keys = new Set([...valueNames(item), ...keysIn(item, OF_ITEM).filter(isName)]);
  return [...keys].filter((key) => fieldText(item[key]) !== '');
}

/**
 * The name of each item, and the keys that gave it. An item with none is named by its position. Items share a name
 * only if their times tell them apart.
 */
export function itemNames(items: readonly unknown[]): { name: string; keys: readonly string[] }[] {
  const objects = items.map((item) => (isObject(item) ? item : {}));
  const keys = objects.map(namingKeys);
  for (const count of [1, Infinity]) {
    const names = objects.map((item, index) => {
      const used = keys[index]!.slice(0, count);
      return { name: used.map((key) => fieldText(item[key])).join('_') || String(index), keys: used };
    });
    const series = new Set(names.map(({ name }, index) => JSON.stringify([name, timeOf(objects[index]!)])));
    if (series.size === items.length) return names;
  }
  return items.map((_, index) => ({ name: String(index), keys: [] }));
}
