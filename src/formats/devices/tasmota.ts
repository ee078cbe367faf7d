/** Tasmota: topics such as `tele/NAME/SENSOR` or `NAME/tele/SENSOR`, and the same messages as logged on a serial port. */
import { isObject, type JsonObject } from '../../model/json.js';
import type { DecodeContext, Decoded, Format, Sample } from '../format.js';
import { flatten, parseJsonObjects, unitTable } from '../json-text.js';
import { readTime } from '../time.js';
import { unitCode } from '../units.js';
import { readPresence } from '../value.js';

const UNITS = unitTable({
  '%': 'Humidity Moisture Battery BatteryPercentage',
  lx: 'Illuminance',
  W: 'Power ActivePower',
  'V.A': 'ApparentPower',
  'V.A{reactive}': 'ReactivePower',
  V: 'Voltage',
  A: 'Current',
  Hz: 'Frequency',
  'kW.h': 'Total Today Yesterday',
  'W.h': 'Period',
  '[ppm]': 'CarbonDioxide eCO2',
  '[ppb]': 'TVOC',
  'ug/m3': 'PM1 PM2.5 PM10',
  kOhm: 'Gas',
  kg: 'Weight',
});

const NO_READINGS = new Set(['Time', 'Id', 'TempUnit', 'PressureUnit', 'SpeedUnit', 'TotalStartTime']);
const skip = (key: string) => NO_READINGS.has(key);
const PREFIXES = new Set(['tele', 'stat', 'cmnd']);
const RELAY = /^POWER\d*$/;
const CONSOLE_LINE = /^[\d:.]+ (?:MQT|RSL): (\S+) = /;

function sensorSamples(report: JsonObject, device: string): Sample[] {
  const stated = (key: string) => (typeof report[key] === 'string' ? unitCode(report[key]) : undefined);
  const unit = (key: string) => {
    if (/^(?:Temperature\d*|DewPoint|HeatIndex)$/.test(key)) return stated('TempUnit');
    if (key === 'Pressure' || key === 'SeaPressure') return stated('PressureUnit');
    return key === 'Speed' ? stated('SpeedUnit') : UNITS.get(key);
  };
  return flatten(report, '', { device, time: readTime(report.Time), skip, unit });
}

function decode(text: string, { topic, limits, serial }: DecodeContext): Decoded {
  const logged = serial ? CONSOLE_LINE.exec(text) : null;
  if (serial && !logged && !text.startsWith('{')) return { dropped: 'words' };
  const payload = logged ? text.slice(logged[0].length).replace(/ \(retained\)$/, '') : text;
  const levels = (logged?.[1] ?? topic ?? 'SENSOR').split('/');
  const kind = levels.pop()!;
  const prefixAt = levels.findIndex((level) => PREFIXES.has(level));
  if (levels[prefixAt] === 'cmnd') return { dropped: 'command' };
  const device = levels.filter((level, index) => index !== prefixAt && level !== '').join('/');

  if (kind === 'LWT') return { samples: [{ device, name: 'online', value: readPresence(payload) }] };
  if (RELAY.test(kind)) return { samples: [{ device, name: kind, value: payload }] };
  if (!/^(?:SENSOR|STATE|STATUS8|STATUS10)$/.test(kind)) return { dropped: 'other topic' };
  const samples = parseJsonObjects(payload, limits, `Tasmota's ${kind}`).flatMap((report) =>
    kind === 'STATE'
      ? flatten(report, '', { device, time: readTime(report.Time), skip: (key) => !RELAY.test(key) })
      : sensorSamples(isObject(report.StatusSNS) ? report.StatusSNS : report, device),
  );
  return { samples };
}

export const format: Format = { decode };
