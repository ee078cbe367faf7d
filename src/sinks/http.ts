import type { Agent, RequestOptions } from 'node:http';
import type { DerivedEvent } from '../model/derived-event.js';
import { tlsFiles } from '../transport/key-files.js';
import { errorCode, errorText } from '../transport/outage.js';
import { ENCODINGS } from './encodings.js';
import { answerOf, checkAnswer, hintFor, type HttpAnswer } from './http-answer.js';
import type { SinkOptions } from './options.js';
import { bodyFor } from './payload.js';
import { Unavailable, type Sink, type SinkContext } from './sink.js';
import { asHeaderText, asMarkup, asQueryValue, asText, type Escape } from './template.js';
import { expandBody, expandText, expandUrl, namesIn, scopeOf } from './template.js';

/** An idle connection is closed before the 5 s after which many servers close it. */
const IDLE_CONNECTION = 4000;

export async function openHttpSink(url: string, options: SinkOptions, context: SinkContext): Promise<Sink> {
  const secure = /^https:/i.test(url);
  const viaProxy = options.proxy === undefined ? undefined : await proxyAgents(options.proxy, secure);
  const client = secure ? await import('node:https') : await import('node:http');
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

  function exchange(target: string, request: RequestOptions, body: Buffer, reached = () => {}) {
    return new Promise<HttpAnswer>((resolve, reject) => {
      const outgoing = client.request(target, request, (response) => {
        reached();
        resolve(answerOf(response));
      });
      // A proxy that will not open a tunnel has its answer replayed as if it were the server's.
      outgoing.on('proxyConnect', ({ statusCode = 200 }: { statusCode?: number }) => {
        if (statusCode !== 200)
          reject(
            new Unavailable(`the proxy answered HTTP ${statusCode}${statusCode === 407 ? hintFor(407) : ''}`),
          );
      });
      outgoing.on('error', (error) => {
        // A server may hang up before the whole request is written.
        if (['ECONNRESET', 'EPIPE'].includes(String(errorCode(error)))) reached();
        reject(withRemedy(error));
      });
      outgoing.on('finish', reached).end(body);
    });
  }

  const perEvent = namesIn([url, ...headers.map(([, value]) => value)]).length > 0;
  return {
    batches: options.body === undefined && !options.states && !perEvent,
    async send(events, signal, reached) {
      const { target, fields, body } = compose(events);
      const method = options.method ?? 'POST';
      const request = {
        method,
        headers: fields,
        agent: viaProxy?.(signal) ?? agent,
        signal,
        ...tlsFiles(options),
      };
      checkAnswer(await exchange(target, request, body, reached), context.now());
    },
    close: () => Promise.resolve(agent.destroy()),
  };
}

/** Each request gets an agent of its own, since only the agent's signal ends a connection on which a proxy keeps silent. */
async function proxyAgents(proxy: string, secure: boolean): Promise<(signal: AbortSignal) => Agent> {
  const ProxyAgent = secure
    ? (await import('https-proxy-agent')).HttpsProxyAgent
    : (await import('http-proxy-agent')).HttpProxyAgent;
  return (signal) => new ProxyAgent(proxy, { signal });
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
