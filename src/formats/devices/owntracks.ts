/** OwnTracks, over MQTT or HTTP. The device is `user/device`. */
import type { JsonObject } from '../../model/json.js';
import { reject, type DecodeContext, type Decoded, type Format, type Sample } from '../format.js';
import { flatten, parseJsonObjects, unitTable } from '../json-text.js';
import { readTime } from '../time.js';

const UNITS = unitTable({ deg: 'lat lon cog', m: 'acc alt vac rad', 'km/h': 'vel', '%': 'batt', kPa: 'p' });
const NO_READINGS = new Set('_type _id tst tid created_at topic wtst rid inrids from to image'.split(' '));
const skip = (key: string) => NO_READINGS.has(key);
const unit = (key: string) => UNITS.get(key);

/** What `inregions` reads outside all regions. Empty text would be no value, and would leave the last region standing. */
const NO_REGION = '(none)';
/** The apps leave these out of a location when the phone is at rest, or in no region. */
const LEFT_OUT = { vel: 0, inregions: NO_REGION };

function messageSamples(message: JsonObject, topic: string | undefined): Sample[] {
  // Over HTTP, the app puts the topic that it would have used into the message.
  const path = topic ?? (typeof message.topic === 'string' ? message.topic : '');
  const levels = path.split('/');
  const userAt = Math.max(0, levels.indexOf('owntracks')) + 1;
  const device = levels.slice(userAt, userAt + 2).join('/');
  switch (message._type) {
    case 'location':
    case 'transition':
    case 'steps': {
      const { inregions } = message;
      const regions = Array.isArray(inregions) && {
        inregions: inregions.filter((name) => typeof name === 'string').join(', ') || NO_REGION,
      };
      const time = readTime(message.tst);
      const samples = flatten({ ...message, ...regions }, '', { device, time, skip, unit });
      for (const [name, value] of Object.entries(message._type === 'location' ? LEFT_OUT : {}))
        if (!(name in message)) samples.push({ device, name, value, unit: unit(name), time, implied: true });
      // The apps have no birth message, so any report is what shows that the phone is back.
      return [...samples, { device, name: 'online', value: true, implied: true }];
    }
    // The `tst` of a last will is when the app connected, not when it went offline, so it is not used.
    case 'lwt':
      return [{ device, name: 'online', value: false }];
    case 'encrypted':
      return reject('encrypted', "it is encrypted; clear the app's encryption key, and use TLS", device);
    case undefined:
      return reject('wrong shape', 'an OwnTracks message has a `_type`, and this has none', device);
    default:
      return [];
  }
}

function decode(text: string, { topic, limits }: DecodeContext): Decoded {
  const samples = parseJsonObjects(text, limits, 'an OwnTracks message').flatMap((message) =>
    messageSamples(message, topic),
  );
  return samples.length > 0 ? { samples } : { dropped: 'other type' };
}

export const format: Format = { decode };
