import type { DerivedEvent } from '../model/derived-event.js';
import { ENCODINGS } from './encodings.js';
import type { SinkOptions } from './options.js';
import type { TagsOf } from './sink.js';
import { expandBody, scopeOf, type Escape, type Template } from './template.js';

/** The template for an event, or `undefined` if the sink sends events in its `format`. */
export function bodyFor({ states, body }: SinkOptions, event: DerivedEvent): Template | undefined {
  return states ? states[event.kind === 'raised' ? 'raised' : 'cleared'] : body;
}

/** Gives the function that writes one event's payload, for a transport that carries events one by one. */
export async function payloadWriter(
  options: SinkOptions,
  tags: TagsOf,
  escape: Escape,
): Promise<(event: DerivedEvent) => { text: string; json: boolean }> {
  const encoding = await ENCODINGS[options.format]();
  return (event) => {
    const body = bodyFor(options, event);
    if (body !== undefined) return expandBody(body, scopeOf(event, tags), escape);
    return { text: encoding.single(event), json: options.format === 'json' };
  };
}
