/** What an HTTP server's answer means for the events that it was sent. */
import type { IncomingMessage } from 'node:http';
import { Deferral, Refusal, Unavailable } from './sink.js';

/** These say that something is wrong with what was sent. 409 is how some receivers answer an id that they have already. */
const REFUSING_STATUSES = [400, 409, 413, 414, 415, 422, 431];
/** These speak of the server or the login, and not of what was sent. */
const UNAVAILABLE_STATUSES = [401, 407, 429, 503];
/** The most bytes of an answer's body that are read, and the longest wait for them. */
const ANSWER_BYTES = 65_536;
const ANSWER_TIME = 1000;

export interface HttpAnswer {
  readonly status: number;
  readonly retryAfter: string | undefined;
  readonly text: string;
}

/** The status stands even if the body is endless or breaks off. */
export function answerOf(response: IncomingMessage): Promise<HttpAnswer> {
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

/** Throws unless the server has taken the events. */
export function checkAnswer({ status, retryAfter, text }: HttpAnswer, now: number): void {
  const succeeded = status >= 200 && status < 300;
  if (succeeded && !saysNotOk(text)) return;
  const refused = succeeded || REFUSING_STATUSES.includes(status);
  const cause = refused ? `HTTP ${status} ${text}` : `HTTP ${status}${hintFor(status)}`;
  const wait = /^\d+$/.test(retryAfter ?? '')
    ? Number(retryAfter) * 1000
    : Date.parse(retryAfter ?? '') - now;
  // A wait that comes with a refusal is not kept, or one event could hold up the others for good.
  if (refused) throw new Refusal(cause);
  const unavailable = UNAVAILABLE_STATUSES.includes(status);
  if (wait > 0) throw new Deferral(cause, wait, unavailable);
  throw unavailable ? new Unavailable(cause) : new Error(cause);
}

/** Some services, such as Slack's Web API, report a failure with 200 and `{"ok":false}`. */
function saysNotOk(text: string): boolean {
  if (!text.includes('"ok"')) return false;
  try {
    return (JSON.parse(text) as { ok?: unknown } | null)?.ok === false;
  } catch {
    return false;
  }
}

export function hintFor(status: number): string {
  if (status === 401 || status === 403) return '; check the credentials in the URL or under `headers`';
  if (status === 407) return '; check the user name and password in `proxy`';
  if (status === 404 || status === 405) return '; check the URL';
  return status >= 300 && status < 400 ? '; redirects are not followed, so give the final URL' : '';
}
