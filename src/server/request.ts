/** Reading what a request asks for. */
import type { FastifyReply, FastifyRequest } from 'fastify';
import { A_TIME, parseTypedTime } from '../formats/typed-time.js';
import type { Gateway } from '../gateway/gateway.js';

export const METHODS = ['GET', 'POST', 'PUT', 'DELETE'];

/** Thrown by a route, to answer with this status and `{ "error": message }`. */
export class HttpError extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

/** Turns a client away for who it is or for want of room. It is counted under `reason`, one of a fixed few. */
export class Refused extends HttpError {
  constructor(
    statusCode: number,
    readonly reason: string,
    message: string,
    /** In seconds. */
    readonly retryAfter?: number,
  ) {
    super(statusCode, message);
  }
}

export function parametersOf({ url }: FastifyRequest): URLSearchParams {
  return new URLSearchParams(url.includes('?') ? url.slice(url.indexOf('?') + 1) : '');
}

/** Throws a 400 if the URL has other parameters than `taken`. A change that ignored one would do more than was asked. */
export function refuseParameters(request: FastifyRequest, taken: readonly string[] = []): void {
  const other = [...parametersOf(request).keys()].find((name) => !taken.includes(name));
  if (other === undefined) return;
  const remedy = taken.length > 0 ? `it takes ${taken.join(', ')}` : 'it reads only the path and the body';
  throw new HttpError(
    400,
    `nothing was changed: this request takes no parameter ${JSON.stringify(other.slice(0, 80))}; ${remedy}`,
  );
}

/** Reads the parameter `name` as a time: either a date and time, or a duration that means that long ago. */
export function timeIn(
  parameters: URLSearchParams,
  name: string,
  { time, setup }: Gateway,
): number | undefined {
  const text = parameters.get(name);
  if (!text) return undefined;
  // An offset's `+` that was not escaped has become a space.
  const typed = parseTypedTime(text.replace(/(?<=:\d\d(?:\.\d{1,9})?) (?=\d)/, '+'));
  if (!typed) throw new HttpError(400, `\`${name}\` must be ${A_TIME}`);
  return typed(time.peek(), setup.config.timezone);
}

/** A signal that is aborted when the client leaves or the answer has been sent. */
export function whileConnected({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  const abort = () => controller.abort(new HttpError(400, 'the client has left'));
  if (raw.destroyed) abort();
  else raw.once('close', abort);
  return controller.signal;
}
