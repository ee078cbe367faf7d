/**
 * Fields such as `sensor: 2`, `id: 7` and `name: fridge` may name a sender, or be a measurement, a count or a remark.
 * They stay readings, and at most give a sample's `part`, so a lone sensor keeps all its names.
 */
import type { CarriedTime, DecodeContext, Remark, Sample } from '../format.js';
import { fieldText, joinNames } from '../sender.js';
import { excerpt } from '../text.js';
import { readValue } from '../value.js';

export const DOUBTFUL = /^(?:id|sensor|probe|ch|channel|name|location)$/i;
const OF_TEXT = /^(?:name|location)$/;
/** A position or a street's address is no such name. */
const NAME = /^\p{L}[^,]{0,39}$/u;
const MOST_SENSORS = 64;

/** What the values of one numbered field have shown. A stored format. */
interface Numbering {
  /** The values in the order in which they first came, each with the time that it then carried. */
  readonly seen: readonly (readonly [value: string, time: number | null])[];
  readonly is?: 'senders' | 'reading' | undefined;
  readonly warned?: boolean;
}

export interface RecordFacts {
  /** The device, if the record or its address names one. */
  readonly device: string | undefined;
  /** Whether a field has named the very sensor. */
  readonly isIdentified: boolean;
  readonly time: CarriedTime | undefined;
}

/** The `part` that a record's doubtful fields give to its samples. */
export function doubtfulSender(
  fields: readonly Sample[],
  facts: RecordFacts,
  context: DecodeContext,
): Pick<Sample, 'part' | 'remark'> {
  if (!fields.some(({ name }) => DOUBTFUL.test(name))) return {};
  const isMeasured = ({ name, value }: Sample) =>
    !DOUBTFUL.test(name) && typeof readValue(value) !== 'string';
  if (context.deviceFrom || context.oneDevice || !fields.some(isMeasured)) return {};
  const parts: string[] = [];
  let remark: Remark | undefined;
  for (const field of fields) {
    const key = field.name.toLowerCase();
    if (!DOUBTFUL.test(key) || context.declared?.has(key)) continue;
    const read = readValue(field.value);
    if (OF_TEXT.test(key)) {
      const isName = typeof read === 'string' && NAME.test(read);
      if (isName && !facts.isIdentified && context.device === undefined) parts.push(read);
      continue;
    }
    // The rows of a polled log come again with their numbers.
    if (typeof read !== 'number' || (key === 'id' && (facts.isIdentified || context.polled))) continue;
    const numbered = numberedSender(key, fieldText(field.value), facts, context);
    parts.push(numbered.part ?? '');
    remark ??= numbered.remark;
  }
  return { part: joinNames(parts.sort()) || undefined, remark };
}

function numberedSender(
  key: string,
  value: string,
  { device = '', time: carried }: RecordFacts,
  { notes }: DecodeContext,
): Pick<Sample, 'part' | 'remark'> {
  const subject = `numbering ${key} ${device}`;
  const before = (notes.get(subject) as Numbering | undefined) ?? { seen: [] };
  const time = typeof carried === 'object' ? carried.local : (carried ?? null);
  const known = before.seen.find(([other]) => other === value);
  // With the same time as before, it is the same message again.
  const comesAgain = known !== undefined && before.seen.length > 1 && (time === null || time !== known[1]);
  const isNumbering = key === 'id' ? /^\d{1,20}$/.test(value) : /^\d\d?$/.test(value);
  const isFull = !known && before.seen.length >= MOST_SENSORS;
  // A value that numbers nothing starts the evidence afresh, so one damaged line does not merge sensors for good.
  const seen: Numbering['seen'] = !isNumbering
    ? []
    : known || isFull
      ? before.seen
      : [...before.seen, [value, time]];

  let { is } = before;
  if (!isNumbering || isFull) is = 'reading';
  else if (
    key === 'id' ? comesAgain && seen.length < MOST_SENSORS : !key.startsWith('ch') && countsFromStart(seen)
  )
    is = 'senders';
  const splits = is === 'senders' && before.is !== 'senders';
  const doubts = is !== 'senders' && comesAgain && !before.warned;
  if (is !== before.is || seen.length !== before.seen.length || doubts)
    notes.set(subject, { seen, is, warned: before.warned || doubts });

  const settle = `list it under \`device_from\` if it names sensors, or under \`properties\` if it does not`;
  const what = splits
    ? 'is taken to name sensors from now on'
    : 'may name sensors, which would then share their series';
  return {
    // While in doubt, all count as the first, which then keeps the device's name.
    part: is === 'senders' ? value : is === 'reading' ? undefined : seen[0]![0],
    remark:
      splits || doubts
        ? { reason: 'sender in doubt', detail: `${excerpt(key)} ${what}; ${settle}` }
        : undefined,
  };
}

/** Whether the values are just 1, 2, 3 and so on, or the same from 0, as a sketch's loop numbers its sensors. */
function countsFromStart(seen: Numbering['seen']): boolean {
  const numbers = seen.map(([value]) => Number(value));
  const least = Math.min(...numbers);
  return numbers.length > 1 && least <= 1 && Math.max(...numbers) - least === numbers.length - 1;
}
