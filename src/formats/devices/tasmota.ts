/** Tasmota: topics such as `tele/NAME/SENSOR` or `NAME/tele/SENSOR`, and the same messages as logged on a serial port. */
import { isObject, type JsonObject } from '../../model/json.js';
import type { DecodeContext, Decoded, Format, Remark, Sample } from '../format.js';
import { flatten, parseJsonObjects, unitTable } from '../json-text.js';
import { readTime } from '../time.js';
import { unitCode } from '../units.js';
import { readPresence } from '../value.js';
import { expectCopy, isCopy } from './copies.js';
import { deviceTime } from './tasmota-clock.js';
import { withLastingNames } from './tasmota-probes.js';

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

/** Zigbee has units of its own, whatever `TempUnit` says. Its `Power` is a switch's state, and its `Illuminance` a logarithm. */
const ZIGBEE_UNITS = unitTable({
  Cel: 'Temperature LocalTemperature',
  '%': 'Humidity BatteryPercentage',
  hPa: 'Pressure SeaPressure',
  V: 'BatteryVoltage Voltage',
  W: 'ActivePower',
});

const NO_READINGS = new Set('Time Epoch Id TempUnit PressureUnit SpeedUnit TotalStartTime'.split(' '));
const skip = (key: string) => NO_READINGS.has(key);
const PREFIXES = new Set(['tele', 'stat', 'cmnd']);
const RELAY = /^POWER\d*$/;
const BUTTON = /^(?:BUTTON|SWITCH)\d+$/;
const CONSOLE_LINE = /^[\d:.]+ (?:MQT|RSL): (\S+) = /;

/** Under `stat`, RESULT also has the answer to every command, with settings and keys. Only these are events. */
const EVENT = /^(?:POWER\d*|(?:Button|Switch)\d+|\w+Received|[\w-]+_IN[TP])$/i;
/** Under `tele` it has events, and the progress of pairing with Zigbee or Matter. */
const PAIRING = /^(?:Zb(?!Received)|Mtr)/;

/** The hexadecimal codes of remote controls and tags. */
const CODE = /^(?:RfReceived_Data|\w+_UID)$/;

/** Which keys of a topic's JSON hold readings, or `undefined` if none does. */
function wantedKeys(prefix: string | undefined, kind: string): ((key: string) => boolean) | undefined {
  if (/^(?:SENSOR|STATUS8|STATUS10)$/.test(kind)) return () => true;
  if (kind === 'STATE' || RELAY.test(kind)) return (key) => RELAY.test(key);
  // With `SetOption4`, a result's topic is its key in capitals.
  if (kind !== 'RESULT' && !EVENT.test(kind)) return undefined;
  return prefix === 'tele' ? (key) => !PAIRING.test(key) : (key) => EVENT.test(key);
}

function reportSamples(report: JsonObject, device: string, time: Sample['time']): Sample[] {
  const stated = (key: string) => (typeof report[key] === 'string' ? unitCode(report[key]) : undefined);
  const unit = (key: string, holder: JsonObject) => {
    // `SetOption100` takes `ZbReceived` away, which leaves only `Device` to tell.
    if ('ZbReceived' in report || 'Device' in holder) return ZIGBEE_UNITS.get(key);
    if (/^(?:Temperature\d*|DewPoint|HeatIndex)$/.test(key)) return stated('TempUnit');
    if (key === 'Pressure' || key === 'SeaPressure') return stated('PressureUnit');
    return key === 'Speed' ? stated('SpeedUnit') : UNITS.get(key);
  };
  return flatten(report, '', { device, time, skip, unit }).map((sample) =>
    CODE.test(sample.name) ? { ...sample, type: 'text' } : sample,
  );
}

function decode(text: string, context: DecodeContext): Decoded {
  const { topic, limits, serial, notes } = context;
  const logged = serial ? CONSOLE_LINE.exec(text) : null;
  if (serial && !logged && !text.startsWith('{')) return { dropped: 'words' };
  const payload = logged ? text.slice(logged[0].length).replace(/ \(retained\)$/, '') : text;
  const levels = (logged?.[1] ?? topic ?? 'SENSOR').split('/');
  const kind = levels.pop()!;
  const prefixAt = levels.findIndex((level) => PREFIXES.has(level));
  if (levels[prefixAt] === 'cmnd') return { dropped: 'command' };
  const device = levels.filter((level, index) => index !== prefixAt && level !== '').join('/');
  const sender = device || (context.device ?? '');
  // A relay that switches is reported as JSON, and then bare on its own topic.
  const switching = (relay: string, state: string) => `${relay} ${state} ${sender}`;

  if (kind === 'LWT') return { samples: [{ device, name: 'online', value: readPresence(payload) }] };
  if (RELAY.test(kind) && !payload.startsWith('{'))
    return isCopy(switching(kind, payload), context)
      ? { dropped: 'repeat' }
      : { samples: [{ device, name: kind, value: payload }] };
  const wanted = wantedKeys(levels[prefixAt], kind);
  if (!wanted) return { dropped: 'other topic' };

  let remark: Remark | undefined;
  const samples = parseJsonObjects(payload, limits, `Tasmota's ${kind}`).flatMap((message) => {
    const status = isObject(message.StatusSNS) ? message.StatusSNS : message;
    const whole = BUTTON.test(kind) && 'ACTION' in status ? { [kind]: status } : status;
    const time = deviceTime(readTime(whole.Epoch ?? whole.Time), sender, context);
    const entries = Object.entries(whole).filter(([key]) => wanted(key));
    for (const [key, value] of entries)
      if (kind !== 'STATE' && RELAY.test(key) && typeof value === 'string')
        expectCopy(switching(key, value), context);
    const named = withLastingNames(Object.fromEntries(entries), sender, notes);
    remark ??= named.remark;
    return reportSamples(named.report, device, time);
  });
  return samples.length > 0 ? { samples, remark } : { dropped: 'no sensor or event' };
}

export const format: Format = { decode };
