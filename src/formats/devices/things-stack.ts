/** The Things Stack's uplinks, over MQTT or from a webhook. */
import { isObject, type JsonObject } from '../../model/json.js';
import { reject, type DecodeContext, type Decoded, type Format, type Sample } from '../format.js';
import { flatten, parseJsonObjects } from '../json-text.js';
import { readTime } from '../time.js';

function uplinkSamples({ end_device_ids: ids, uplink_message: uplink, received_at }: JsonObject): Sample[] {
  if (!isObject(ids) || typeof ids.device_id !== 'string')
    return reject('wrong shape', 'a message of The Things Stack has `end_device_ids`, and this has none');
  // An uplink with no payload holds only commands for the network.
  if (!isObject(uplink) || !('frm_payload' in uplink || 'decoded_payload' in uplink)) return [];
  const device = ids.device_id;
  if (!isObject(uplink.decoded_payload))
    return reject(
      'not decoded',
      'the uplink has no `decoded_payload`; set a payload formatter for the device in The Things Stack',
      device,
    );
  return flatten(uplink.decoded_payload, '', {
    device,
    time: readTime(uplink.received_at) ?? readTime(received_at),
  });
}

function decode(text: string, { limits, topic }: DecodeContext): Decoded {
  if (topic && /\/down\/(?:push|replace)$/.test(topic)) return { dropped: 'command' };
  const messages = parseJsonObjects(text, limits, 'a message of The Things Stack');
  // The storage integration of The Things Stack wraps each message in `result`.
  const samples = messages.flatMap((message) =>
    uplinkSamples(isObject(message.result) ? message.result : message),
  );
  return samples.length > 0 ? { samples } : { dropped: 'no uplink' };
}

export const format: Format = { decode };
