/** What each column of a table is, by its header. */
import { normaliseName } from '../../model/reading.js';
import { senderFields, type SenderOptions } from '../sender.js';
import { splitUnit, unitCode } from '../units.js';
import type { Spelling } from './spellings.js';
import { zoneIn } from './zones.js';

export interface TimeColumns {
  readonly date: number;
  /** The column of the time of day, if it is apart from the date. */
  readonly clock: number | undefined;
  /** The column of `AM` and `PM`, if they are apart from the time. */
  readonly half?: number | undefined;
  /** The column of each row's zone. */
  readonly rowZone?: number | undefined;
  /** Rewrites the cells of `clock`, or those of `date` if there is no `clock`. */
  readonly spelling?: Spelling | undefined;
}

export interface PropertyColumn {
  readonly index: number;
  readonly name: string;
  readonly unit: string | undefined;
}

export interface Columns extends TimeColumns {
  readonly count: number;
  /** The zone that the header names, as in `Time (UTC)`, `Date Time, GMT+01:00` or `Time (Europe/London)`. */
  readonly zone: string | undefined;
  readonly device: number | undefined;
  /** The other columns that name a row's sender, such as `sensor_id`. */
  readonly senders: readonly number[];
  /** The tags of an InfluxDB export, which tell its series apart. */
  readonly tags: readonly PropertyColumn[];
  /** Set in the long form, where each row names its property. */
  readonly long:
    { readonly property: number; readonly value: number; readonly unit: number | undefined } | undefined;
  readonly properties: readonly PropertyColumn[];
}

const TIME_NAME =
  /(?:^|_)(?:ts|utc|epoch|unix|when|day|tag|at|fecha|hora|heure|data|ora|tijd)(?:_|$)|time|date|datum|zeit|stamp/;

/** The columns of a property's name and its value: ours, then Home Assistant's, InfluxDB's and Grafana's. */
const LONG_FORMS = [
  ['property', 'value'],
  ['entity_id', 'state'],
  ['field', 'value'],
  ['series', 'value'],
];
/** The columns in which an InfluxDB export describes its query. They are ignored in a table that has `_field`. */
const QUERY_COLUMNS = ['result', 'table', 'start', 'stop', 'measurement'];

export const isTimeName = (name: string) => TIME_NAME.test(normaliseName(name));

const withPlainBrackets = (cell: string) =>
  cell.replace(/[（）［］]/g, (bracket) => bracket.normalize('NFKC'));

/** Reads a cell of the row of units that may follow the names. */
export function unitIn(cell: string): string | undefined {
  const plain = withPlainBrackets(cell);
  const bracketed = splitUnit(`_${plain}`);
  return unitCode(plain) ?? (bracketed.name === '_' ? bracketed.unit : undefined);
}

/** HOBO loggers write `Temp, °F (LGR S/N: 1, SEN S/N: 1, LBL: attic)`, or leave out the brackets, or end in `#20912345`. */
const SERIAL_NUMBERS = /,? ?(?:\(?(?:LGR|SEN) S\/N:[^()]*?(?:LBL: ([^()]*))?\)?|(?<=\)|°[CF]|%),? +#\d{6,})$/;
/** A unit with no brackets or space before it, as in Elitech's `Temperature°C`. It also stays part of the name. */
const ATTACHED_UNIT = /(?:°[CF]|℃|%RH)$/;
const LONGEST_HEADER = 256;

function headerIn(cell: string): { name: string; unit?: string | undefined } {
  const plain = withPlainBrackets(cell);
  const logger = plain.length > LONGEST_HEADER ? null : SERIAL_NUMBERS.exec(plain);
  const header = splitUnit(plain.slice(0, logger?.index));
  const comma = header.unit === undefined ? header.name.lastIndexOf(', ') : -1;
  const unit = comma > 0 ? unitCode(header.name.slice(comma + 2)) : undefined;
  const name = `${unit === undefined ? header.name : header.name.slice(0, comma)} ${logger?.[1] ?? ''}`;
  return { name, unit: unit ?? header.unit ?? unitCode(ATTACHED_UNIT.exec(header.name)?.[0] ?? '') };
}

/** What is known of a table beside its header. */
export interface Evidence extends Pick<SenderOptions, 'deviceFrom'> {
  /** The cells of some of its rows. */
  readonly rows: readonly (readonly string[])[];
}

/** Whether a column of this name tells senders apart only if its cells differ. */
export const mayNameSender = (key: string) => /^(?:serial_|(?:id|sensor|probe)$)/.test(key);

const PLACE = /^(?:name|label|location|place|room|site|zone)$/;

/**
 * A column such as `id` may as well number the rows, and `probe` may hold a measurement. They name senders if their
 * values come again, or if rows of one time differ in them.
 */
function senderColumns(
  keys: readonly string[],
  time: TimeColumns,
  { rows, deviceFrom }: Evidence,
  hasDevice: boolean,
): number[] {
  const distinct = (...indexes: number[]) =>
    new Set(rows.map((cells) => indexes.map((at) => cells[at]).join('\n'))).size;
  const times = [time.date, time.clock ?? time.date];
  const columns = keys.map((name, index) => ({
    name,
    index,
    value: rows.find((cells) => cells[index])?.[index] ?? name,
  }));
  const varies = (index: number) => distinct(index) > 1 && distinct(index) < rows.length;
  const isProven = ({ name, index, value }: (typeof columns)[number]) =>
    name === 'id'
      ? varies(index) || (distinct(...times) === 1 && distinct(index) > 1)
      : (/^(?:sensor|probe|channel)$/.test(name) ? /^\d+$/.test(value) : PLACE.test(name)) &&
        (varies(index) || distinct(...times) === 1) &&
        distinct(...times) * 2 <= distinct(...times, index);
  const proven = columns.filter(isProven).map(({ name }) => name);
  // A logger's own serial number, or the one name of a column such as `sensor`, tells no two rows apart.
  // Nor does a name that is written once, with blanks below it.
  const candidates = columns.filter(({ name, index, value }) => {
    if (deviceFrom || rows.some((cells) => cells[index] && cells[index] !== value)) return true;
    return distinct(index) === 1 && (!mayNameSender(name) || keys.includes('model'));
  });
  const also = proven.length > 0 ? new RegExp(`^(?:${proven.join('|')})$`) : undefined;
  const others = senderFields(
    candidates.filter(({ name }) => !PLACE.test(name) || deviceFrom),
    { deviceFrom },
    also,
  );
  // A place is the sender only where no other column is.
  const isPlaced = others.length === 0 && !hasDevice;
  return (isPlaced ? senderFields(candidates, { deviceFrom }, also) : others).map(({ index }) => index);
}

export function columnsOf(
  names: readonly string[],
  units: readonly string[],
  time: TimeColumns,
  evidence: Evidence,
): Columns {
  const headers = names.map(headerIn);
  const keys = headers.map(({ name }) => normaliseName(name));
  const find = (key: string) => (keys.includes(key) ? keys.indexOf(key) : undefined);
  const isInflux = names.includes('_field');
  // In an InfluxDB export, `unit` may be a tag such as `east`.
  const isUnitsTag = isInflux && !evidence.rows.some((cells) => unitCode(cells[find('unit') ?? -1] ?? ''));
  const [device, unit] = [
    evidence.deviceFrom?.length ? undefined : (find('device') ?? find('device_id')),
    isUnitsTag ? undefined : find('unit'),
  ];
  const [property, value] =
    LONG_FORMS.map((form) => form.map(find)).find((at) => !at.includes(undefined)) ?? [];
  const long = property === undefined || value === undefined ? undefined : { property, value, unit };
  const taken = [
    time.date,
    time.clock,
    time.half,
    time.rowZone,
    device,
    find('millis'),
    ...(long ? [property, value, unit] : []),
  ];
  if (isInflux) taken.push(...QUERY_COLUMNS.map(find));
  const senders = senderColumns(
    keys.map((key, index) => (taken.includes(index) ? '' : key)),
    time,
    evidence,
    device !== undefined || isInflux,
  );
  // Beside `device`, they are readings too.
  if (device === undefined) taken.push(...senders);

  const uses = new Map<string, number>();
  const properties = headers.flatMap(({ unit }, index) => {
    const key = keys[index]!;
    if (key === '' || taken.includes(index)) return [];
    const use = (uses.get(key) ?? 0) + 1;
    uses.set(key, use);
    return { index, name: use === 1 ? key : `${key}_${use}`, unit: unit ?? unitIn(units[index] ?? '') };
  });
  const timeHeaders = [time.date, time.clock ?? time.date].flatMap((index) => [names[index], units[index]]);
  const zone = zoneIn(timeHeaders.join(' '));
  const tags = isInflux && !evidence.deviceFrom ? properties : [];
  return {
    ...time,
    count: names.length,
    zone,
    device,
    senders,
    tags,
    long,
    properties: isInflux ? [] : properties,
  };
}
