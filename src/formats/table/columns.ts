/** What each column of a table is, by its header. */
import { normaliseName } from '../../model/reading.js';
import { splitUnit, unitCode } from '../units.js';

export interface TimeColumns {
  readonly date: number;
  /** The time of day, where it stands apart. */
  readonly clock: number | undefined;
}

export interface PropertyColumn {
  readonly index: number;
  readonly name: string;
  readonly unit: string | undefined;
}

export interface Columns extends TimeColumns {
  readonly count: number;
  /** As in `Time (UTC)` or `Date Time, GMT+01:00`. */
  readonly zone: string | undefined;
  readonly device: number | undefined;
  /** Set in the long form, where each row names its property. */
  readonly long:
    { readonly property: number; readonly value: number; readonly unit: number | undefined } | undefined;
  readonly properties: readonly PropertyColumn[];
}

const TIME_NAME =
  /(?:^|_)(?:ts|utc|epoch|unix|when|day|tag|at|fecha|hora|heure|data|ora|tijd)(?:_|$)|time|date|datum|zeit|stamp/;
const ZONE = /\b(?:UTC|GMT)(?: ?[+-]\d\d?(?::?\d\d)?)?(?![\w+-])/i;

export const isTimeName = (name: string) => TIME_NAME.test(normaliseName(name));

const withPlainBrackets = (cell: string) =>
  cell.replace(/[（）［］]/g, (bracket) => bracket.normalize('NFKC'));

/** A cell of a row of units under the names. */
export function unitIn(cell: string): string | undefined {
  const plain = withPlainBrackets(cell);
  return unitCode(plain) ?? splitUnit(`_${plain}`).unit;
}

export function columnsOf(names: readonly string[], units: readonly string[], time: TimeColumns): Columns {
  const headers = names.map((name) => splitUnit(withPlainBrackets(name)));
  const keys = headers.map(({ name }) => normaliseName(name));
  const find = (key: string) => (keys.includes(key) ? keys.indexOf(key) : undefined);
  const [device, property, value, unit] = ['device', 'property', 'value', 'unit'].map(find);
  const long = property === undefined || value === undefined ? undefined : { property, value, unit };
  const taken = [time.date, time.clock, device, find('millis'), ...(long ? [property, value, unit] : [])];

  const uses = new Map<string, number>();
  const properties = headers.flatMap(({ unit }, index) => {
    const key = keys[index]!;
    if (key === '' || taken.includes(index)) return [];
    const use = (uses.get(key) ?? 0) + 1;
    uses.set(key, use);
    return { index, name: use === 1 ? key : `${key}_${use}`, unit: unit ?? unitIn(units[index] ?? '') };
  });
  const timeHeaders = [time.date, time.clock ?? time.date].flatMap((index) => [names[index], units[index]]);
  const zone = ZONE.exec(timeHeaders.join(' ').replace(/_/g, ' '))?.[0];
  return { ...time, count: names.length, zone, device, long, properties };
}
