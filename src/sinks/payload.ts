import type { DerivedEvent } from '../model/derived-event.js';
import { ENCODINGS } from './encodings.js';
import type { SinkOptions } from './options.js';
import type { TagsOf } from './sink.js';
import { stateOf } from './states.js';
import { expandBody, scopeOf, type Escape, type Template } from './template.js';

/** The template for an event, or `undefined` if the sink sends events in its `format`. */
export function bodyFor({ states, body }: SinkOptions, event: DerivedEvent): Template | undefined {
  if (!states) return body;
  const template = states[stateOf(event)];
  return template === undefined ? states.cleared : template;
}

/** One event's payload, for a transport that carries events one by one. */
export function payloadOf(event: DerivedEvent, options: SinkOptions, tags: TagsOf, escape: Escape) {
  const body = bodyFor(options, event);
  if (body !== undefined) return expandBody(body, scopeOf(event, tags), escape);
  return { text: ENCODINGS[options.format].single(event), json: options.format === 'json' };
}
