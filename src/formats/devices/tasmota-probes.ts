/**
 * Tasmota numbers the 1-Wire probes that it finds, so when one drops out or is added, the others change their names.
 * Here each probe keeps the name under which its `Id` was first heard, and no other probe ever gets that name.
 */
import { isObject, type JsonObject } from '../../model/json.js';
import { normaliseName } from '../../model/reading.js';
import type { Notes, Remark } from '../format.js';

/** A name that `DS18Alias` gave does not match, and is left as it is. */
const NUMBERED = /^(DS18[BSX]?2[02]|MAX31850)(?:[-_]\d\d?)?$/i;
const MOST_PROBES = 64;

type Names = readonly (readonly [id: string, name: string])[];

export function withLastingNames(
  report: JsonObject,
  sender: string,
  notes: Notes,
): { report: JsonObject; remark: Remark | undefined } {
  const subject = `probes ${sender}`;
  let names = (notes.get(subject) ?? []) as Names;
  let remark: Remark | undefined;

  const nameOf = (key: string, sensor: unknown): string => {
    const model = NUMBERED.exec(key)?.[1];
    const id = isObject(sensor) ? sensor.Id : undefined;
    if (!model || typeof id !== 'string' || !/^\w{1,32}$/.test(id)) return key;
    const known = names.find(([other]) => other === id);
    if (known) return known[1];
    const usual = normaliseName(key);
    const taken = names.some(([, name]) => name === usual);
    const name = taken || names.length >= MOST_PROBES ? normaliseName(`${model}_${id}`) : usual;
    if (taken)
      remark = {
        reason: 'new probe',
        detail: `the probe ${id} is new, and is called ${name}, since ${usual} is another; if it replaces one, put its name in your alerts`,
      };
    if (names.length < MOST_PROBES) notes.set(subject, (names = [...names, [id, name]]));
    return name;
  };
  const renamed = Object.entries(report).map(([key, sensor]) => [nameOf(key, sensor), sensor] as const);
  return { report: Object.fromEntries(renamed), remark };
}
