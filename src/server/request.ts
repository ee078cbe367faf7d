/** Reading what a request asks for. */
import type { FastifyReply, FastifyRequest } from 'fastify';
import { parseDuration } from '../model/duration.js';

/** Thrown by a route, to answer with this status and `{ "error": message }`. */
export class HttpError extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

export function parametersOf({ url }: FastifyRequest): URLSearchParams {
  return new URLSearchParams(url.includes('?') ? url.slice(url.indexOf('?') + 1) : '');
}

/** Reads the parameter `name` as a time: either a date and time, or a duration that means that long before `now`. */
export function timeIn(parameters: URLSearchParams, name: string, now: number): number | undefined {
  const text = parameters.get(name);
  if (!text) return undefined;
  const ago = parseDuration(text);
  // An offset's `+` that was not escaped has become a space.
  const time = ago === undefined ? Date.parse(text.replace(/ (?=\d\d:\d\d$)(?<=T.*)/, '+')) : now - ago;
  if (Number.isNaN(time) || (ago === undefined && !/^\d{4}-\d\d/.test(text)))
    throw new HttpError(
      400,
      `\`${name}\` must be a duration such as 1h, or a time such as 2026-03-10T12:00:00Z`,
    );
  return time;
}

/** A signal that is aborted when the client leaves or the answer has been sent. */
export function whileConnected({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  const abort = () => controller.abort(new HttpError(400, 'the client has left'));
  if (raw.destroyed) abort();
  else raw.once('close', abort);
  return controller.signal;
}
