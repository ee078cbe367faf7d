/** ESPHome: a bare value on `NODE/COMPONENT/ID/state`, and the node's presence on `NODE/status`. */
import type { Context, Decoded, Format } from './format.js';
import { flatten, parseJsonObjects } from './json-text.js';
import { readPresence } from './value.js';

function decode(text: string, { topic, limits, named }: Context): Decoded {
  if (topic === undefined || named) return { samples: [{ name: '', value: text }] };
  const levels = topic.split('/');
  const last = levels.pop();
  const online = last === 'status' ? readPresence(text) : undefined;
  if (online !== undefined) return { samples: [{ device: levels.join('/'), name: 'online', value: online }] };
  if (last !== 'state' || levels.length < 3) return { dropped: 'other topic' };

  const [component, name] = levels.splice(-2) as [string, string];
  const device = levels.join('/');
  if (component !== 'light' && component !== 'event') return { samples: [{ device, name, value: text }] };
  const states = parseJsonObjects(text, limits, `the state of a ${component}`);
  return { samples: states.flatMap((state) => flatten(state, name, { device })) };
}

export const format: Format = { decode };
