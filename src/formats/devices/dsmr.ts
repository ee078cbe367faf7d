/** The telegrams of a smart meter's P1 port: `/HEADER`, lines of `OBIS(VALUE*UNIT)`, and `!` with a CRC from DSMR 4 on. */
import crc16 from 'crc/calculators/crc16';
import { eachBlock } from '../blocks.js';
import { reject, type CarriedTime, type Format, type Sample } from '../format.js';
import { calendarTime, inZone } from '../time.js';
import { unitCode } from '../units.js';

const END = /\n![\dA-Fa-f]{0,4}\r?\n/;
const OBJECT = /^(\d{1,3})-(\d{1,3}):([\d.]{5,11})(?:\*255)?\((.*)\)$/;
/** The line that gives the version, in the Netherlands and in Belgium. Only versions with a CRC have it. */
const VERSION = /^\d-\d:(?:0\.2\.8|96\.1\.4)\(/m;

const TARIFFS = [1, 2, 3, 4];
/** The codes of the second and third phase are 20 and 40 above those of the first. */
const byPhase = (first: number, rest: string, name: string) =>
  [0, 1, 2].map((phase) => [`${first + phase * 20}.${rest}`, `${name}_l${phase + 1}`] as const);

const NAMES = new Map([
  ['1.7.0', 'power_import'],
  ['2.7.0', 'power_export'],
  ['1.8.0', 'energy_import'],
  ['2.8.0', 'energy_export'],
  ...TARIFFS.map((tariff) => [`1.8.${tariff}`, `energy_import_${tariff}`] as const),
  ...TARIFFS.map((tariff) => [`2.8.${tariff}`, `energy_export_${tariff}`] as const),
  ['14.7.0', 'frequency'],
  ['96.14.0', 'tariff'],
  ['96.7.21', 'power_failures'],
  ['96.7.9', 'long_power_failures'],
  ...byPhase(21, '7.0', 'power_import'),
  ...byPhase(22, '7.0', 'power_export'),
  ...byPhase(31, '7.0', 'current'),
  ...byPhase(32, '7.0', 'voltage'),
  ...byPhase(32, '32.0', 'voltage_sags'),
  ...byPhase(32, '36.0', 'voltage_swells'),
]);

/** What a meter on one of the channels measures, by its device type in EN 13757-3. */
const MEDIA = new Map([
  [3, 'gas'],
  [4, 'heat'],
  [7, 'water'],
]);

interface CosemObject {
  readonly medium: string;
  readonly channel: string;
  readonly code: string;
  /** What stands in each pair of brackets. */
  readonly values: readonly string[];
}

/** `YYMMDDhhmmss`, then `S` or `W` for summer or winter time in Central Europe. Before DSMR 4 there is no letter. */
function meterTime(text = ''): CarriedTime | undefined {
  if (!/^\d{12}[SW]?$/.test(text)) return undefined;
  const part = (index: number) => Number(text.slice(index * 2, index * 2 + 2));
  const local = calendarTime([2000 + part(0), part(1), part(2)], [part(3), part(4), part(5)]);
  return local && inZone(local, { S: '+02', W: '+01' }[text.charAt(12)]);
}

/** The lines between a telegram's header and its `!`. What comes before the last header is the rest of an earlier one. */
function checkedBody(block: string): string | undefined {
  const text = block.trimEnd().replace(/\r?\n/g, '\r\n');
  const start = text.lastIndexOf('\n/') + 1 || text.indexOf('/');
  const end = text.lastIndexOf('\r\n!');
  if (start < 0 || end < start || !/^\/[A-Za-z]{3}/.test(text.slice(start, start + 4))) return undefined;
  const [body, stated] = [text.slice(text.indexOf('\r\n', start), end), text.slice(end + 3)];
  if (stated === '') return VERSION.test(body) ? undefined : body;
  const crc = crc16(Buffer.from(text.slice(start, end + 3), 'latin1'));
  return /^[\da-f]{1,4}$/i.test(stated) && parseInt(stated, 16) === crc ? body : undefined;
}

/** With no CRC, a line of the wrong shape is the only sign of damage. With one, it is the meter's quirk, and is skipped. */
function objectsOf(body: string, hasCrc: boolean): CosemObject[] {
  // A long object goes on in the next line.
  const lines = body.replaceAll('\r\n(', '(').split('\r\n').filter(Boolean);
  return lines.flatMap((line) => {
    const parts = OBJECT.exec(line);
    if (!parts)
      return hasCrc ? [] : reject('wrong shape', 'a line of the telegram is no OBIS code with a value');
    const [, medium = '', channel = '', code = '', values = ''] = parts;
    return { medium, channel, code, values: values.split(')(') };
  });
}

function quantity(text = ''): { value: number; unit: string | undefined } | undefined {
  const [, digits, unit] = /^(-?\d+(?:\.\d+)?)(?:\*(\w+))?$/.exec(text) ?? [];
  return digits === undefined ? undefined : { value: Number(digits), unit: unit && (unitCode(unit) ?? unit) };
}

function decodeTelegram(block: string): Sample[] {
  const objects = objectsOf(
    checkedBody(block) ?? reject('bad checksum', "the telegram's header or CRC is wrong or missing"),
    !block.trimEnd().endsWith('!'),
  );
  const time = meterTime(objects.find(({ code }) => code === '1.0.0')?.values[0]);
  const types = new Map(
    objects.flatMap(({ code, channel, values }) => (code === '24.1.0' ? [[channel, Number(values[0])]] : [])),
  );

  return objects.flatMap(({ medium, channel, code, values }): Sample | [] => {
    if (/^24\.[23]\./.test(code)) {
      // Before DSMR 4, the unit has brackets of its own before the value.
      const reading = quantity(code === '24.3.0' ? `${values.at(-1)}*${values.at(-2)}` : values.at(-1));
      const name = `${MEDIA.get(types.get(channel) ?? 0) ?? 'meter'}_${channel}`;
      // A channel with no meter on it sends zeros with no unit.
      return reading?.unit ? { name, ...reading, time: meterTime(values[0]) } : [];
    }
    const name = NAMES.get(code);
    const reading = values.length === 1 ? quantity(values[0]) : undefined;
    if (name) return { name, value: null, ...reading, time };
    return reading?.unit ? { name: `obis_${medium}_${channel}_${code}`, ...reading, time } : [];
  });
}

export const format: Format = {
  decode: (bytes) => eachBlock(bytes, END, decodeTelegram),
  blockEnd: END,
  hasGoodChecksum: (block) => checkedBody(block) !== undefined,
};
