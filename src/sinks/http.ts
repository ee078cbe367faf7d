import type { DerivedEvent } from '../model/derived-event.js';
import { ENCODINGS } from './encodings.js';
import { checkAnswer } from './http-answer.js';
import { headersOf, openHttpClient } from './http-client.js';
import type { SinkOptions } from './options.js';
import { bodyFor } from './payload.js';
import type { Sink, SinkContext } from './sink.js';
import { asMarkup, asQueryValue, asText, type Escape } from './template.js';
import { expandBody, expandUrl, namesIn, sinkScope } from './template.js';

export async function openHttpSink(url: string, options: SinkOptions, context: SinkContext): Promise<Sink> {
  const client = await openHttpClient(url, options);
  const encoding = ENCODINGS[options.format];
  const headers = Object.entries(options.headers ?? {});
  const escape = escapeFor(headers.find(([name]) => name.toLowerCase() === 'content-type')?.[1] ?? '');

  function compose(events: readonly DerivedEvent[]) {
    const scope = sinkScope(events[0]!, context);
    const template = bodyFor(options, events[0]!);
    const body = template === undefined ? undefined : expandBody(template, scope, escape);
    const bodyType = body?.json ? 'application/json' : 'text/plain; charset=utf-8';
    const fields: Record<string, string> = {
      'content-type': body ? bodyType : encoding.contentType,
    };
    // A template may lack the event's id, by which a receiver spots a retry. A state has no key, since it may repeat.
    if (body && !options.states) fields['idempotency-key'] = events[0]!.id;
    Object.assign(fields, headersOf(options, scope));
    return { target: expandUrl(url, scope), fields, body: Buffer.from(body?.text ?? encoding.batch(events)) };
  }

  const perEvent = namesIn([url, ...headers.map(([, value]) => value)]).length > 0;
  return {
    batches: options.body === undefined && !options.states && !perEvent,
    async send(events, signal, reached) {
      const { target, fields, body } = compose(events);
      const request = { method: options.method ?? 'POST', headers: fields, signal };
      const answer = await client.exchange(target, request, body, reached);
      checkAnswer(answer, context.now());
      return `HTTP ${answer.status} ${answer.text}`;
    },
    close: client.close,
  };
}

function escapeFor(contentType: string): Escape {
  if (/x-www-form-urlencoded/i.test(contentType)) return asQueryValue;
  return /\b(xml|html)\b/i.test(contentType) ? asMarkup : asText;
}
