/** Shelly: the notifications and status topics of the second generation and later, and the first's bare values. */
import { isObject, type JsonObject } from '../../model/json.js';
import { reject, type DecodeContext, type Decoded, type Format, type Sample } from '../format.js';
import { flatten, parseJsonObjects, unitTable } from '../json-text.js';
import { readTime } from '../time.js';
import { readPresence } from '../value.js';

const UNITS = unitTable({
  Cel: 'tC',
  '[degF]': 'tF',
  '%': 'rh percent brightness current_pos target_pos humidity battery',
  lx: 'lux',
  W: 'apower act_power power',
  'V.A': 'aprt_power',
  V: 'voltage V',
  A: 'current',
  Hz: 'freq',
  'W.h': 'total act act_ret act_energy act_ret_energy',
  'dB{mW}': 'rssi',
  s: 'uptime',
});

// A three-phase meter writes `a_voltage`, `total_act_power` and `b_total_act_energy`.
const unit = (key: string) => UNITS.get(key) ?? UNITS.get(key.replace(/^(?:[abcn]_)?(?:total_)?/, ''));

const NO_READINGS = new Set(['id', 'source', 'errors', 'ts', 'by_minute', 'minute_ts']);
const skip = (key: string, holder: JsonObject) => NO_READINGS.has(key) || (key === 'tF' && 'tC' in holder);

function notified({ method, params, src }: JsonObject, prefix: string): Sample[] {
  const device = prefix || (typeof src === 'string' ? src : undefined);
  if (!isObject(params))
    return reject('wrong shape', 'a Shelly notification has `params`, and this has none', device);
  const time = readTime(params.ts);
  if (method !== 'NotifyEvent') return flatten(params, '', { device, time, skip, unit });
  const events: unknown[] = Array.isArray(params.events) ? params.events : [];
  return events
    .filter(isObject)
    .flatMap(({ component, event, ts }) =>
      typeof component === 'string'
        ? { device, name: `${component}_event`, value: event, time: readTime(ts) ?? time }
        : [],
    );
}

const PROBE_UNITS = unitTable({ Cel: 'ext_temperature', '[degF]': 'ext_temperature_f', '%': 'ext_humidity' });
const FAILED_PROBE = 999;

function firstGeneration([device, ...path]: string[], text: string): Decoded {
  const last = path.at(-1);
  if (last === undefined || /^(?:command|set|announce|info)$/.test(last) || text.startsWith('{'))
    return { dropped: 'other topic' };
  const probe = PROBE_UNITS.get(path[0]!);
  // A relay counts its energy in watt-minutes, and a meter its total in watt-hours.
  const unit = probe ?? (last === 'energy' ? 'W.min' : UNITS.get(last));
  const value = probe !== undefined && Number(text) === FAILED_PROBE ? null : text;
  return { samples: [{ device, name: path.join('_'), value, unit }] };
}

function decode(text: string, { topic, limits }: DecodeContext): Decoded {
  const levels = topic?.split('/') ?? ['events', 'rpc'];
  const [kind, last] = [levels.at(-2), levels.at(-1)!];
  const prefix = levels.slice(0, -2).join('/');
  if (kind === 'events' && last === 'rpc')
    return {
      samples: parseJsonObjects(text, limits, 'a Shelly notification').flatMap((frame) =>
        notified(frame, prefix),
      ),
    };
  if (kind === 'status') {
    const statuses = parseJsonObjects(text, limits, "a component's status");
    return { samples: statuses.flatMap((status) => flatten(status, last, { device: prefix, skip, unit })) };
  }
  if (levels[0] === 'shellies' && levels.length > 2) return firstGeneration(levels.slice(1), text);
  const online = last === 'online' ? readPresence(text) : undefined;
  if (online === undefined) return { dropped: 'other topic' };
  return { samples: [{ device: levels.slice(0, -1).join('/'), name: 'online', value: online }] };
}

export const format: Format = { decode };
