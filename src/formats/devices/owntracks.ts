/** OwnTracks, over MQTT or HTTP. The device is `user/device`. */
import type { JsonObject } from '../../model/json.js';
import { reject, type DecodeContext, type Decoded, type Format, type Sample } from '../format.js';
import { flatten, parseJsonObjects, unitTable } from '../json-text.js';
import { readTime } from '../time.js';

const UNITS = unitTable({ deg: 'lat lon cog', m: 'acc alt vac rad', 'km/h': 'vel', '%': 'batt', kPa: 'p' });
const NO_READINGS = new Set('_type _id tst tid created_at topic wtst rid inrids from to'.split(' '));
const skip = (key: string) => NO_READINGS.has(key);
const unit = (key: string) => UNITS.get(key);

function messageSamples(message: JsonObject, topic: string | undefined): Sample[] {
  // Over HTTP, the app puts the topic that it would have used into the message.
  const path = topic ?? (typeof message.topic === 'string' ? message.topic : '');
  const device = path.split('/').slice(1, 3).join('/');
  switch (message._type) {
    case 'location':
    case 'transition':
    case 'steps': {
      const { inregions } = message;
      const regions = Array.isArray(inregions) && {
        inregions: inregions.filter((name) => typeof name === 'string').join(', '),
      };
      return flatten({ ...message, ...regions }, '', { device, time: readTime(message.tst), skip, unit });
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
