/** rtl_433's JSON events. The device is `model/subtype/channel/id`, less the parts that it lacks. */
import type { JsonObject } from '../../model/json.js';
import { reject, type DecodeContext, type Decoded, type Format, type Sample } from '../format.js';
import { flatten, parseJsonObjects, unitTable } from '../json-text.js';
import { readTime } from '../time.js';

const WHOLE_KEYS = unitTable({ '%': 'humidity moisture', dB: 'rssi snr noise', lx: 'lux' });

const ENDINGS = unitTable({
  Cel: 'C',
  '[degF]': 'F',
  'km/h': 'km_h kph',
  'm/s': 'm_s',
  '[mi_i]/h': 'mi_h mph',
  'mm/h': 'mm_h',
  '[in_i]/h': 'in_h',
  '[in_i]': 'in',
  "[in_i'Hg]": 'inHg',
  '[psi]': 'PSI psi',
  '[ppm]': 'ppm',
  'ug/m3': 'ug_m3',
  'kW.h': 'kWh',
  'W.h': 'Wh',
  lx: 'lux',
  '%': 'pct',
  ...Object.fromEntries('hPa kPa bar mm cm m km deg V mV A W kW'.split(' ').map((code) => [code, code])),
});

function unit(key: string): string | undefined {
  const words = key.split('_');
  if (words.length === 1 || WHOLE_KEYS.has(words[0]!)) return WHOLE_KEYS.get(words[0]!);
  return ENDINGS.get(words.slice(-2).join('_')) ?? ENDINGS.get(words.at(-1)!);
}

const NO_READINGS = new Set(
  'time model type subtype id channel mic protocol mod freq freq1 freq2'.split(' '),
);
const skip = (key: string) => NO_READINGS.has(key);

/** The models whose `subtype` is the kind of message, such as a leak or a button's press, and not the kind of sensor. */
const SUBTYPE_OF_MESSAGE = new Set(['Fineoffset-WHx080', 'Govee-H5059', 'LandisGyr-GS', 'DeltaDore-X3D']);

function eventSamples(event: JsonObject): Sample[] {
  if (typeof event.model !== 'string')
    return reject('wrong shape', 'an rtl_433 event has a `model`, and this has none');
  const subtype = SUBTYPE_OF_MESSAGE.has(event.model) ? undefined : event.subtype;
  const parts = [event.model, subtype, event.channel, event.id].filter(
    (part) => typeof part === 'string' || typeof part === 'number',
  );
  const how = { device: parts.join('/'), time: readTime(event.time), skip, unit };
  const samples = flatten(event, '', how);
  // An event such as a doorbell's has no values, so the reading is that it happened.
  return samples.length > 0 ? samples : [{ device: how.device, name: 'event', value: true, time: how.time }];
}

function decode(text: string, { topic, limits }: DecodeContext): Decoded {
  // Under `devices` each value comes once more, on a topic of its own.
  if (topic && /\/devices\/|\/(?:states|availability)$/.test(topic)) return { dropped: 'other topic' };
  const events = parseJsonObjects(text, limits, 'an rtl_433 event').filter(
    (event) => !('frames' in event || 'lvl' in event) || 'model' in event,
  );
  return events.length > 0 ? { samples: events.flatMap(eventSamples) } : { dropped: 'report' };
}

export const format: Format = {
  decode,
  echoes: { varying: new Set(['rssi', 'snr', 'noise', 'sequence_num']) },
};
