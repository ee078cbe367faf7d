import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { readableDuration } from '../../model/duration.js';
import { tlsFiles } from '../../transport/key-files.js';
import { errorCode, networkOutage, type Outage } from '../../transport/outage.js';
import type { TransportOptions } from '../options.js';
import type { Source, SourceContext } from '../source.js';
import { Liveness, startRounds } from './rounds.js';

const DEFAULT_POLL = 60_000;
const DEFAULT_TIMEOUT = 10_000;

/** Gets a URL at each poll. The whole answer is one message. */
export function startHttpSource(url: string, options: TransportOptions, context: SourceContext): Source {
  const { poll = DEFAULT_POLL, timeout = DEFAULT_TIMEOUT } = options;
  const { origin, pathname, protocol } = new URL(url);
  // The login and the query may hold a secret.
  const address = origin + pathname;
  const stop = new AbortController();
  const liveness = new Liveness(context.listener, poll);

  async function ask(): Promise<Buffer | Outage> {
    const { get } = protocol === 'https:' ? await import('node:https') : await import('node:http');
    stop.signal.throwIfAborted();
    const attempt = new AbortController();
    const end = () => attempt.abort();
    const timer = setTimeout(end, timeout);
    stop.signal.addEventListener('abort', end);
    try {
      const headers = { 'user-agent': 'retegate', 'cache-control': 'no-cache', ...options.headers };
      const request = get(url, { headers, agent: false, signal: attempt.signal, ...tlsFiles(options) });
      // An error after the answer has begun is thrown by the answer too.
      request.on('error', () => {});
      const [response] = (await once(request, 'response', { signal: attempt.signal })) as [IncomingMessage];
      return await bodyOf(response, address, context.messageLimit());
    } catch (error) {
      if (attempt.signal.aborted)
        return { cause: `${address} gave no whole answer within ${readableDuration(timeout)}` };
      const untrusted = /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(String(errorCode(error)));
      return {
        ...networkOutage(error, address),
        ...(untrusted && { remedy: "give its authority's file as `ca`" }),
      };
    } finally {
      clearTimeout(timer);
      stop.signal.removeEventListener('abort', end);
      end();
    }
  }

  startRounds(poll, stop.signal, async () => {
    const answer = await ask();
    stop.signal.throwIfAborted();
    if (!Buffer.isBuffer(answer)) return liveness.missed(answer);
    liveness.answered();
    context.listener.message({ payload: answer });
  });
  return { status: () => ({ address }), stop: () => Promise.resolve(stop.abort()) };
}

async function bodyOf(response: IncomingMessage, address: string, limit: number): Promise<Buffer | Outage> {
  const { statusCode: status = 0 } = response;
  if (status < 200 || status >= 300)
    return { cause: `${address} answered HTTP ${status}`, remedy: remedyFor(status) };
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > limit)
      return { cause: `the answer of ${address} is too large (limits.message is ${limit})` };
    chunks.push(chunk);
  }
  return size > 0 ? Buffer.concat(chunks) : { cause: `the answer of ${address} is empty` };
}

function remedyFor(status: number): string | undefined {
  if (status === 401 || status === 403) return 'check the credentials in the URL or under `headers`';
  if (status === 404) return 'check the URL';
  if (status === 429) return 'ask less often, with a longer `poll`';
  return status >= 300 && status < 400 ? 'redirects are not followed, so give the final URL' : undefined;
}
