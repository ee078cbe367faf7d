/** ESPHome: a bare value on `NODE/COMPONENT/ID/state`, and the node's presence on `NODE/status`. */
import type { DecodeContext, Decoded, Format } from '../format.js';
import { flatten, parseJsonObjects } from '../json-text.js';
import { readPresence } from '../value.js';

const WITH_PARTS = new Set(['climate', 'cover', 'fan', 'valve']);

function decode(text: string, { topic, limits, named }: DecodeContext): Decoded {
  if (topic === undefined || named) return { samples: [{ name: '', value: text }] };
  const levels = topic.split('/');
  const last = levels.pop();
  const online = last === 'status' ? readPresence(text) : undefined;
  // Home Assistant publishes its own presence on a topic of the same shape.
  if (topic === 'homeassistant/status') return { dropped: 'other topic' };
  if (online !== undefined) return { samples: [{ device: levels.join('/'), name: 'online', value: online }] };
  if (last !== 'state' || levels.length < 3) return { dropped: 'other topic' };

  // Components such as a thermostat or a fan have a topic for each of their values, one level further down.
  const hasParts = levels.length > 3 && WITH_PARTS.has(levels.at(-3)!);
  const [component, ...path] = levels.splice(hasParts ? -3 : -2);
  const [device, name] = [levels.join('/'), path.join('_')];
  // With `publish_nan_as_none`, a sensor that has no value says `None`.
  const value = component === 'sensor' && text === 'None' ? null : text;
  if (component !== 'light' && component !== 'event') return { samples: [{ device, name, value }] };
  const states = parseJsonObjects(text, limits, `the state of a ${component}`);
  return { samples: states.flatMap((state) => flatten(state, name, { device })) };
}

export const format: Format = { decode };
