import { GATEWAY_RULE, type DerivedEvent } from '../model/derived-event.js';
import { ENCODINGS } from './encodings.js';
import { MESSAGE, type MessageEvent } from './messages/message.js';
import { holdsText } from './messages/style.js';
import type { SinkOptions } from './options.js';
import { stateOf } from './states.js';
import {
  asText,
  expandBody,
  expandText,
  sinkScope,
  type Escape,
  type Template,
  type TemplateContext,
} from './template.js';

/** The template for an event, or `undefined` if the sink sends events in its `format`. */
export function bodyFor({ states, body, http = '' }: SinkOptions, event: MessageEvent): Template | undefined {
  // Such a body has been used for each line of the group's text.
  if ((event[MESSAGE]?.count ?? 1) > 1 && !holdsText([body ?? '', http])) return '{text}';
  if (!states) return body;
  const template = states[stateOf(event)];
  return template === undefined ? states.cleared : template;
}

/** One event's payload, for a transport that carries events one by one. */
export function payloadOf(
  event: DerivedEvent,
  options: SinkOptions,
  context: TemplateContext,
  escape: Escape,
) {
  const body = bodyFor(options, event);
  if (body !== undefined) return expandBody(body, sinkScope(event, context), escape);
  return { text: ENCODINGS[options.format].single(event), json: options.format === 'json' };
}

/** The text of a mail or a notification. A `body` that is worded for alerts would garble a fault, so that keeps its own. */
export function textOf(event: MessageEvent, { body }: SinkOptions, context: TemplateContext): string {
  const { text, count } = event[MESSAGE]!;
  const applies = holdsText(body) || (count === 1 && (event.rule ?? GATEWAY_RULE) !== GATEWAY_RULE);
  return typeof body === 'string' && applies ? expandText(body, sinkScope(event, context), asText) : text;
}
