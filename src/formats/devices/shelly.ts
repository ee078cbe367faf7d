/** Shelly: the notifications and status topics of the second generation and later, and the first's topics. */
import { isObject, type JsonObject } from '../../model/json.js';
import { reject, type DecodeContext, type Decoded, type Format, type Notes, type Sample } from '../format.js';
import { flatten, parseJsonObjects, unitTable } from '../json-text.js';
import { readTime } from '../time.js';
import { readPresence } from '../value.js';

const UNITS = unitTable({
  Cel: 'tC',
  '[degF]': 'tF',
  '%': 'rh percent brightness current_pos target_pos humidity battery bat',
  lx: 'lux',
  W: 'apower act_power power',
  'V.A': 'aprt_power',
  V: 'voltage V',
  A: 'current',
  Hz: 'freq',
  'W.h': 'total total_returned act act_ret act_energy act_ret_energy',
  'dB{mW}': 'rssi',
  s: 'uptime',
});

// A three-phase meter writes `a_voltage`, `total_act_power` and `b_total_act_energy`.
const unit = (key: string) => UNITS.get(key) ?? UNITS.get(key.replace(/^(?:[abcn]_)?(?:total_)?/, ''));

const NO_READINGS = new Set(['id', 'source', 'errors', 'ts', 'by_minute', 'xby_minute', 'minute_ts']);
const skip = (key: string, holder: JsonObject) => NO_READINGS.has(key) || (key === 'tF' && 'tC' in holder);

/** The samples of components. An input's `counts.total` is pulses, where any other `total` is energy. */
const componentSamples = (status: JsonObject, prefix: string, origin: Pick<Sample, 'device' | 'time'>) =>
  flatten(status, prefix, { ...origin, skip, unit }).map((sample) =>
    sample.name.endsWith('_counts_total') ? { ...sample, unit: undefined } : sample,
  );

function notified({ method, params, src }: JsonObject, prefix: string): Sample[] {
  const device = prefix || (typeof src === 'string' ? src : undefined);
  if (!isObject(params))
    return reject('wrong shape', 'a Shelly notification has `params`, and this has none', device);
  const time = readTime(params.ts);
  if (method !== 'NotifyEvent') return componentSamples(params, '', { device, time });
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

const SCALES = unitTable({ Cel: 'C', '[degF]': 'F' });

/** `timestamp` is that of the last motion. A temperature is `{ value, units, is_valid }`. */
function statusSamples(status: JsonObject, prefix: string, device: string): Sample[] {
  const checked = Object.entries(status).map(([key, part]) => [
    key,
    isObject(part) && part.is_valid === false ? { value: null } : part,
  ]);
  return flatten(Object.fromEntries(checked) as JsonObject, prefix, {
    device,
    skip: (key, holder) => /^(?:timestamp|units|is_valid)$/.test(key) || skip(key, holder),
    unit: (key, { units }) => (key === 'value' && typeof units === 'string' ? SCALES.get(units) : unit(key)),
  });
}

/** A device sends its last press again with each status, and only the count tells a new one. */
function pressSamples(press: JsonObject, prefix: string, device: string, notes: Notes): Sample[] {
  const { event, event_cnt: count } = press;
  const subject = `${prefix} ${device}`;
  const isNew = typeof count !== 'number' || notes.get(subject) !== count;
  if (isNew && typeof count === 'number') notes.set(subject, count);
  return flatten(press, prefix, { device, skip: (key) => key === 'event' && (!isNew || event === '') });
}

/** Other topics with JSON hold settings, or values that come bare too. */
function firstGeneration([device = '', ...path]: string[], text: string, context: DecodeContext): Decoded {
  const last = path.at(-1)!;
  if (path.includes('command') || last === 'set') return { dropped: 'command' };
  if (text.startsWith('{')) {
    if (last !== 'status' && path[0] !== 'input_event') return { dropped: 'other topic' };
    const samples = parseJsonObjects(text, context.limits, "a Shelly's status").flatMap((object) =>
      last === 'status'
        ? statusSamples(object, path.slice(0, -1).join('_'), device)
        : pressSamples(object, path.join('_'), device, context.notes),
    );
    return { samples };
  }
  const probe = PROBE_UNITS.get(path[0]!);
  // A relay counts its energy in watt-minutes, and a meter its total in watt-hours.
  const unit = probe ?? (last === 'energy' ? 'W.min' : UNITS.get(last));
  const value = probe !== undefined && Number(text) === FAILED_PROBE ? null : text;
  return { samples: [{ device, name: path.join('_'), value, unit }] };
}

function decode(text: string, context: DecodeContext): Decoded {
  const { topic, limits } = context;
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
    return { samples: statuses.flatMap((status) => componentSamples(status, last, { device: prefix })) };
  }
  if (levels[0] === 'shellies' && levels.length > 2) return firstGeneration(levels.slice(1), text, context);
  const online = last === 'online' ? readPresence(text) : undefined;
  if (online === undefined) return { dropped: 'other topic' };
  return { samples: [{ device: levels.slice(0, -1).join('/'), name: 'online', value: online }] };
}

export const format: Format = { decode };
