import type { Agent, IncomingMessage, RequestOptions } from 'node:http';
import type { DerivedEvent } from '../model/derived-event.js';
import { tlsFiles } from '../transport/key-files.js';
import { errorCode, errorText } from '../transport/outage.js';
import { ENCODINGS } from './encodings.js';
import type { SinkOptions } from './options.js';
import { bodyFor } from './payload.js';
import { Deferral, Refusal, type Sink, type SinkContext } from './sink.js';
import { asHeaderText, asMarkup, asQueryValue, asText, type Escape } from './template.js';
import { expandBody, expandText, expandUrl, namesIn, scopeOf } from './template.js';

const REFUSING_STATUSES = [400, 413, 422];
/** The most bytes of an answer's body that are read, and the longest wait for them. */
const ANSWER_BYTES = 65_536;
const ANSWER_TIME = 1000;
/** An idle connection is closed before the 5 s after which many servers close it. */
const IDLE_CONNECTION = 4000;

interface HttpAnswer {
  readonly status: number;
  readonly retryAfter: string | undefined;
  readonly text: string;
}

export async function openHttpSink(url: string, options: SinkOptions, context: SinkContext): Promise<Sink> {
  const client = /^https:/i.test(url) ? await import('node:https') : await import('node:http');
  const encoding = ENCODINGS[options.format];
  const agent: Agent = new client.Agent({ keepAlive: true, maxSockets: 1, timeout: IDLE_CONNECTION });
  const headers = Object.entries(options.headers ?? {});
  const escape = escapeFor(headers.find(([name]) => name.toLowerCase() === 'content-type')?.[1] ?? '');

  function compose(events: readonly DerivedEvent[]) {
    const scope = scopeOf(events[0]!, context.tags);
    const template = bodyFor(options, events[0]!);
    const body = template === undefined ? undefined : expandBody(template, scope, escape);
    const bodyType = body?.json ? 'application/json' : 'text/plain; charset=utf-8';
    const fields: Record<string, string> = {
      'user-agent': 'retegate',
      'content-type': body ? bodyType : encoding.contentType,
    };
    // A template may lack the event's id, by which a receiver spots a retry. A state has no key, since it may repeat.
    if (body && !options.states) fields['idempotency-key'] = events[0]!.id;
    // Node writes a header's characters as single bytes, so this puts UTF-8 on the wire.
    for (const [name, value] of headers)
      fields[name.toLowerCase()] = Buffer.from(expandText(value, scope, asHeaderText)).toString('latin1');
    return { target: expandUrl(url, scope), fields, body: Buffer.from(body?.text ?? encoding.batch(events)) };
  }

  function exchange(target: string, request: RequestOptions, body: Buffer): Promise<HttpAnswer> {
    return new Promise((resolve, reject) => {
      const outgoing = client.request(target, request, (response) => resolve(answerOf(response)));
      outgoing.on('error', (error) => reject(withRemedy(error))).end(body);
    });
  }

  const perEvent = namesIn([url, ...headers.map(([, value]) => value)]).length > 0;
  return {
    batches: options.body === undefined && !options.states && !perEvent,
    async send(events, signal) {
      const { target, fields, body } = compose(events);
      const method = options.method ?? 'POST';
      checkStatus(
        await exchange(target, { method, headers: fields, agent, signal, ...tlsFiles(options) }, body),
        context.now(),
      );
    },
    close: () => Promise.resolve(agent.destroy()),
  };
}

function withRemedy(error: Error): Error {
  if (!/SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(String(errorCode(error)))) return error;
  return new Error(`${errorText(error)}; give the file of the server's authority as \`ca\``, {
    cause: error,
  });
}

function escapeFor(contentType: string): Escape {
  if (/x-www-form-urlencoded/i.test(contentType)) return asQueryValue;
  return /\b(xml|html)\b/i.test(contentType) ? asMarkup : asText;
}

/** The status stands even if the body is endless or breaks off. */
function answerOf(response: IncomingMessage): Promise<HttpAnswer> {
  let text = '';
  response.setEncoding('utf8').on('data', (chunk: string) => {
    if ((text += chunk).length > ANSWER_BYTES) response.destroy();
  });
  const timer = setTimeout(() => response.destroy(), ANSWER_TIME);
  return new Promise((resolve) => {
    const answer = () => {
      clearTimeout(timer);
      resolve({ status: response.statusCode ?? 0, retryAfter: response.headers['retry-after'], text });
    };
    response.on('error', answer).on('close', answer);
  });
}

function checkStatus({ status, retryAfter, text }: HttpAnswer, now: number): void {
  if (status >= 200 && status < 300) return;
  if (REFUSING_STATUSES.includes(status)) throw new Refusal(`HTTP ${status} ${text}`);
  const cause = `HTTP ${status}${hintFor(status)}`;
  const wait = /^\d+$/.test(retryAfter ?? '')
    ? Number(retryAfter) * 1000
    : Date.parse(retryAfter ?? '') - now;
  throw wait > 0 ? new Deferral(cause, wait) : new Error(cause);
}

function hintFor(status: number): string {
  if (status === 401 || status === 403) return '; check the credentials in the URL or under `headers`';
  if (status === 404 || status === 405) return '; check the URL';
  return status >= 300 && status < 400 ? '; redirects are not followed, so give the final URL' : '';
}
