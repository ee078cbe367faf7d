/** SenML in JSON, RFC 8428, with the secondary units of RFC 8798. */
import type { JsonObject } from '../../model/json.js';
import { reject, type DecodeContext, type Decoded, type Format, type Sample } from '../format.js';
import { parseJsonObjects, unitTable } from '../json-text.js';
import { excerpt } from '../text.js';
import { epochTime } from '../time.js';

/** The units that SenML spells otherwise than UCUM. */
const UNITS = unitTable({
  '%': '%RH %EL /100',
  deg: 'lat lon',
  '1': '/',
  s: 'EL',
  '{count}': 'count beats',
  '/s': '1/s',
  '/min': '1/min beat/min',
  '/h': '1/h',
  'dB[W]': 'dBW',
  'dB{mW}': 'dBm',
  'B[SPL]': 'Bspl',
  '[pH]': 'pH',
  '[ppm]': 'ppm',
  '[ppth]': '/1000',
  'W.h': 'Wh',
  'kW.h': 'kWh',
  'V.A': 'VA',
  'kV.A': 'kVA',
  'V.A{reactive}': 'var',
  'A.h': 'Ah',
  By: 'B',
  'By/s': 'B/s',
  KiBy: 'KiB',
});

/** In SenML, a time below this many seconds is relative to now. */
const FIRST_ABSOLUTE_TIME = 2 ** 28;
/** Version 10 is RFC 8428; 26 adds the secondary units. */
const isKnownVersion = (version: number) => version <= 10 || version === 26;

const TYPES = new Map([
  ...['bn', 'bu', 'n', 'u', 'vs', 'vd'].map((label) => [label, 'string'] as const),
  ...['bt', 'bv', 'bs', 'bver', 'v', 's', 't', 'ut'].map((label) => [label, 'number'] as const),
  ['vb', 'boolean'] as const,
]);

type SenmlRecord = { [Label in 'bn' | 'bu' | 'n' | 'u' | 'vs']?: string } & {
  [Label in 'bt' | 'bv' | 'bs' | 'bver' | 'v' | 's' | 't']?: number;
} & { vb?: boolean };

function checked(record: JsonObject): SenmlRecord {
  for (const [label, value] of Object.entries(record)) {
    if (label.endsWith('_'))
      reject('wrong shape', `the SenML label ${excerpt(label)} must be understood, and is not`);
    const type = TYPES.get(label);
    if (type && value !== null && typeof value !== type)
      reject('wrong shape', `the SenML label "${label}" takes a ${type}`);
  }
  const { bver } = record as SenmlRecord;
  if (bver && !isKnownVersion(bver)) reject('wrong shape', `SenML version ${bver} is newer than this reader`);
  return record;
}

// Rounding removes the binary error of the sum, so that 0.1 and 0.2 give 0.3.
const added = (base: number, value: number) => (base === 0 ? value : Number((base + value).toPrecision(15)));

/** These units have no letter to make a name of. */
const UNIT_NAMES = new Map(Object.entries({ '%': 'percent', '/': 'ratio' }));

/**
 * A record with no name of its own is named after its unit, as in the RFC's example of a moving sensor, unless the
 * topic names the one property. Records that share a name and differ in their units get the unit after the name.
 */
function namer(records: readonly Resolved[], topicNames: boolean): (record: Resolved) => string {
  /** By device and name, the one unit that its records have, or `null` if they have several. */
  const units = new Map<string, Map<string, string | null>>();
  for (const { device, name, unit } of records) {
    const own = units.get(device) ?? new Map<string, string | null>();
    units.set(device, own.set(name, !own.has(name) || own.get(name) === unit ? unit : null));
  }
  return ({ device, name, unit }) => {
    const byUnit = units.get(device)!.get(name) === null || (name === '' && !topicNames);
    if (!byUnit || unit === '') return name;
    return `${name}${name && '_'}${UNIT_NAMES.get(unit) ?? unit}`;
  };
}

/** A record with the base fields applied. Its unit is spelled as in SenML. */
interface Resolved {
  readonly device: string;
  readonly name: string;
  readonly unit: string;
  readonly time: number | undefined;
  readonly value: unknown;
  readonly sum: number | undefined;
}

function resolve(records: readonly SenmlRecord[], arrival: number): Resolved[] {
  const resolved: Resolved[] = [];
  let [device, bt, bv, bs, bu] = ['', 0, 0, 0, ''];
  for (const record of records) {
    if (typeof record.bn === 'string') device = record.bn.replace(/[:/._-]$/, '');
    [bt, bv, bs, bu] = [record.bt ?? bt, record.bv ?? bv, record.bs ?? bs, record.bu ?? bu];
    const seconds = bt + (record.t ?? 0);
    const time =
      seconds >= FIRST_ABSOLUTE_TIME
        ? epochTime(seconds)
        : seconds === 0
          ? undefined
          : Math.round(arrival + seconds * 1000);
    const value = typeof record.v === 'number' ? added(bv, record.v) : (record.vb ?? record.vs ?? record.v);
    const sum = typeof record.s === 'number' ? added(bs, record.s) : undefined;
    const unit = record.u ?? ('v' in record || 's' in record ? bu : '');
    if (value !== undefined || sum !== undefined)
      resolved.push({ device, name: record.n ?? '', unit, time, value, sum });
  }
  return resolved;
}

function decode(text: string, { limits, arrival, named = false }: DecodeContext): Decoded {
  const records = resolve(parseJsonObjects(text, limits, 'a SenML record').map(checked), arrival);
  const nameOf = namer(records, named);
  const samples: Sample[] = [];
  for (const record of records) {
    const { device, time, value, sum } = record;
    const name = nameOf(record);
    const unit =
      typeof value === 'number' && record.unit ? (UNITS.get(record.unit) ?? record.unit) : undefined;
    if (value !== undefined) samples.push({ device, name, value, unit, time });
    if (sum !== undefined) samples.push({ device, name: `${name}_sum`, value: sum, time });
  }
  return { samples };
}

export const format: Format = { decode };
