/** Zigbee2MQTT: a device's state as JSON on `BASE/NAME`, where the name may hold slashes. */
import type { JsonObject } from '../../model/json.js';
import type { DecodeContext, Decoded, Format, Remark } from '../format.js';
import { flatten, parseJsonObjects, unitTable } from '../json-text.js';
import { readTime } from '../time.js';
import { patternPrefix } from '../topics.js';
import { readPresence } from '../value.js';
import { expectCopy, isCopy } from './copies.js';

// `voltage` gets no unit, since it is a battery's millivolts on some devices and a plug's volts on others.
const UNITS = unitTable({
  Cel: 'temperature local_temperature device_temperature current_heating_setpoint occupied_heating_setpoint',
  '%': 'humidity battery soil_moisture position',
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

/** Some devices give `pressure` in hPa and some in kPa. For air, the size tells which. */
function pressureUnit(pressure: number): string | undefined {
  if (pressure >= 300 && pressure <= 1100) return 'hPa';
  return pressure >= 30 && pressure <= 110 ? 'kPa' : undefined;
}

function unit(key: string, state: JsonObject): string | undefined {
  // Gauges for water pipes have any size, and give it in `bar` too.
  if (key === 'pressure') return 'bar' in state ? 'kPa' : pressureUnit(Number(state.pressure));
  // Before version 2, `illuminance` was a raw figure beside `illuminance_lux`.
  return key === 'illuminance' && 'illuminance_lux' in state ? undefined : UNITS.get(key);
}

const NO_LAST_SEEN: Remark = {
  reason: 'no last_seen',
  detail:
    'old values may pass for new ones; in Zigbee2MQTT, set `advanced.cache_state: false` and `advanced.last_seen: ISO_8601`',
};

const BRIDGE =
  /\/bridge\/(?:state|info|health|devices|groups|definitions|extensions|converters|logging|log|event|config|request|response)(?:\/|$)/;

/**
 * How many levels the base topic has. It ends at `zigbee2mqtt`, or else is what the source's patterns with this first
 * level have in common before their wildcards.
 */
function baseLength(levels: readonly string[], patterns: readonly string[] = []): number {
  if (levels.includes('zigbee2mqtt')) return levels.indexOf('zigbee2mqtt') + 1;
  const prefixes = patterns.map(patternPrefix).filter(([first]) => first === levels[0]);
  const differs = levels.findIndex((level, index) => prefixes.some((prefix) => prefix[index] !== level));
  if (prefixes.length === 0) return 1;
  return differs < 0 ? levels.length : differs;
}

function decode(text: string, context: DecodeContext): Decoded {
  const { topic = '', topics, limits, memory } = context;
  const levels = topic.split('/');
  const isJson = text.startsWith('{');
  const last = levels.at(-1)!;
  const commandAt = levels.findIndex((level, index) => index > 1 && (level === 'set' || level === 'get'));
  // A pattern such as `z2m/fridge/#` has the name in its prefix. The name is at least the level before this one.
  const nameEnd = commandAt > 0 ? commandAt : levels.length - (isJson && last !== 'availability' ? 0 : 1);
  const start = Math.max(1, Math.min(baseLength(levels, topics), nameEnd - 1));
  if (levels[start] === 'bridge' || BRIDGE.test(topic)) return { dropped: 'bridge' };
  if (commandAt > 0) return { dropped: 'command' };
  const device = levels.slice(start, nameEnd).join('/');
  const stateTopic = levels.slice(0, nameEnd).join('/');

  if (device && last === 'availability') {
    const state = isJson ? parseJsonObjects(text, limits, 'availability')[0]?.state : text;
    return { samples: [{ device, name: 'online', value: readPresence(state) }] };
  }
  // With `output: attribute`, each value has a topic. With `attribute_and_json`, those follow the JSON.
  if (device && !isJson) {
    if (isCopy(stateTopic, context) || skip(last) || last.startsWith('device-'))
      return { dropped: 'attribute' };
    return { samples: [{ device, name: last, value: text, unit: unit(last, { [last]: text }) }] };
  }

  const states = parseJsonObjects(text, limits, "a device's state");
  expectCopy(stateTopic, context);
  const samples = states.flatMap((state) =>
    flatten(state, '', { device, time: readTime(state.last_seen), skip, unit }),
  );
  const advise = !memory.advised && states.some((state) => !('last_seen' in state));
  memory.advised ||= advise;
  return { samples, remark: advise ? NO_LAST_SEEN : undefined };
}

export const format: Format = { decode };
