import type { Agent, RequestOptions } from 'node:http';
import { tlsFiles } from '../transport/key-files.js';
import { errorCode, errorText } from '../transport/outage.js';
import { answerOf, hintFor, type HttpAnswer } from './http-answer.js';
import type { SinkOptions } from './options.js';
import { Unavailable } from './sink.js';
import { asHeaderText, expandText, type TemplateScope } from './template.js';

/** An idle connection is closed before the 5 s after which many servers close it. */
const IDLE_CONNECTION = 4000;

type Request = Pick<RequestOptions, 'method'> & { headers: Record<string, string>; signal: AbortSignal };

/** Makes a sink's requests to the server of `url`, with its proxy and its certificates. */
export async function openHttpClient(url: string, options: SinkOptions) {
  const secure = /^https:/i.test(url);
  const viaProxy = options.proxy === undefined ? undefined : await proxyAgents(options.proxy, secure);
  const client = secure ? await import('node:https') : await import('node:http');
  const agent: Agent = new client.Agent({ keepAlive: true, maxSockets: 1, timeout: IDLE_CONNECTION });

  function exchange(target: string, { method, headers, signal }: Request, body: Buffer, reached = () => {}) {
    const request = {
      method,
      headers: { 'user-agent': 'retegate', ...headers },
      agent: viaProxy?.(signal) ?? agent,
      signal,
      ...tlsFiles(options),
    };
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

  return { exchange, close: () => Promise.resolve(agent.destroy()) };
}

/** A sink's `headers`, filled in. */
export function headersOf({ headers = {} }: SinkOptions, scope: TemplateScope): Record<string, string> {
  // Node writes a header's characters as single bytes, so this puts UTF-8 on the wire.
  const onWire = (value: string) => Buffer.from(expandText(value, scope, asHeaderText)).toString('latin1');
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name.toLowerCase(), onWire(value)]),
  );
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
