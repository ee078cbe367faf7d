/** Zigbee2MQTT: a device's state as JSON on `BASE/NAME`, where the name may hold slashes. */
import type { JsonObject } from '../../model/json.js';
import type { DecodeContext, Decoded, Format, Remark } from '../format.js';
import { flatten, parseJsonObjects, unitTable } from '../json-text.js';
import { readTime } from '../time.js';
import { readPresence } from '../value.js';

// `voltage` gets no unit, since it is a battery's millivolts on some devices and a plug's volts on others.
const UNITS = unitTable({
  Cel: 'temperature local_temperature device_temperature current_heating_setpoint occupied_heating_setpoint',
  '%': 'humidity battery soil_moisture position',
  hPa: 'pressure',
  lx: 'illuminance illuminance_lux',
  W: 'power',
  A: 'current',
  'kW.h': 'energy produced_energy',
  Hz: 'ac_frequency',
  '[ppm]': 'co2',
  'ug/m3': 'pm25 pm10',
});

const NO_READINGS = new Set(['last_seen', 'elapsed', 'device']);
const skip = (key: string) => NO_READINGS.has(key);
// Before version 2, `illuminance` was a raw figure beside `illuminance_lux`.
const unit = (key: string, state: JsonObject) =>
  key === 'illuminance' && 'illuminance_lux' in state ? undefined : UNITS.get(key);

const NO_LAST_SEEN: Remark = {
  reason: 'no last_seen',
  detail: 'cached values cannot be told from new ones; set `advanced.last_seen: ISO_8601` in Zigbee2MQTT',
};

function decode(text: string, { topic, limits, memory }: DecodeContext): Decoded {
  const levels = topic?.split('/') ?? [];
  const path = levels.slice(Math.max(0, levels.indexOf('zigbee2mqtt')) + 1);
  if (path[0] === 'bridge') return { dropped: 'bridge' };
  if (path.slice(1).some((level) => level === 'set' || level === 'get')) return { dropped: 'command' };
  const [owner, last] = [path.slice(0, -1).join('/'), path.at(-1)!];
  const isJson = text.startsWith('{');

  if (owner && last === 'availability') {
    const state = isJson ? parseJsonObjects(text, limits, 'availability')[0]?.state : text;
    return { samples: [{ device: owner, name: 'online', value: readPresence(state) }] };
  }
  // With `output: attribute`, each value has a topic. An `action` comes both there and in the JSON, and would count twice.
  if (owner && !isJson) {
    if (last === 'action' || skip(last)) return { dropped: 'attribute' };
    return { samples: [{ device: owner, name: last, value: text, unit: UNITS.get(last) }] };
  }

  const states = parseJsonObjects(text, limits, "a device's state");
  const samples = states.flatMap((state) =>
    flatten(state, '', { device: path.join('/'), time: readTime(state.last_seen), skip, unit }),
  );
  const advise = !memory.advised && states.some((state) => !('last_seen' in state));
  memory.advised ||= advise;
  return { samples, remark: advise ? NO_LAST_SEEN : undefined };
}

export const format: Format = { decode };
