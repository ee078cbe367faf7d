/** The routes that subscribe: their parameters, and what they negotiate. */
import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Config } from '../../config/config.js';
import { JSON_TYPE, LINES_TYPE, POSITION_HEADER, STREAM_TYPE } from '../../ztreamy/event.js';
import { parametersOf, preferences, HttpError, whileConnected } from '../request.js';
import type { RouteContext } from '../route.js';
import { inSlices } from '../slices.js';
import type { Channel, Replay } from './channel.js';
import type { StreamEvent } from './feeds.js';
import { JSON_LINES, NATIVE, SERVER_SENT, ztreamyJson } from './forms.js';
import { Subscriber } from './subscriber.js';

export type Way = 'stream' | 'compressed' | 'priority' | 'sse';

/** A poll that has more to replay gets the oldest, and asks again. */
const MOST_IN_A_POLL = 2048;
const LONGEST_POLL = 12 * 3_600_000;

function replayOf(request: FastifyRequest): Replay {
  const parameters = parametersOf(request);
  const limit = parameters.get('past-events-limit') || undefined;
  // 404 rather than 400, as Ztreamy answers.
  if (limit !== undefined && !/^\d+$/.test(limit))
    throw new HttpError(404, '`past-events-limit` must be a whole number, and not negative');
  // An EventSource that reconnects repeats its first URL, which must not win over where it has got to.
  const resumed = request.headers['last-event-id']?.toString();
  if (resumed) return { lastSeen: Buffer.from(resumed, 'latin1').toString(), limit: undefined };
  return { lastSeen: parameters.get('last-seen') || undefined, limit: limit ? Number(limit) : undefined };
}

/** Whether the client would rather have `coding` than none; `undefined` if it names neither. */
function prefers({ headers }: FastifyRequest, coding: string): boolean | undefined {
  const accepted = preferences(headers['accept-encoding']).filter(({ q }) => q > 0);
  if (accepted.length === 0) return false;
  const first = accepted.find(({ name }) => [coding, 'identity', '*'].includes(name));
  return first && first.name === coding;
}

const accepts = ({ headers }: FastifyRequest, type: string) => (headers.accept ?? '').includes(type);

export async function subscribe(way: Way, channel: Channel, reply: FastifyReply, context: RouteContext) {
  const { request } = reply;
  const deflate = way === 'stream' ? prefers(request, 'deflate') : way === 'compressed';
  if (deflate === undefined) throw new HttpError(406, 'a stream is sent as deflate or identity; accept one');
  const form = way === 'sse' ? SERVER_SENT : accepts(request, LINES_TYPE) ? JSON_LINES : NATIVE;
  const position = await channel.position(replayOf(request), whileConnected(reply));
  const headers = { 'content-type': form.contentType, [POSITION_HEADER]: headerText(position) };
  const subscriber = new Subscriber(reply, context.responses, headers, deflate);
  await channel.subscribe(subscriber, position, form, way !== 'priority');
}

const headerText = (id: string) => new URLSearchParams({ id }).toString().slice('id='.length);

export async function longPoll(channel: Channel, reply: FastifyReply, context: RouteContext) {
  const { request } = reply;
  const position = await channel.position(replayOf(request), whileConnected(reply));
  const patience = new AbortController();
  const giveUp = () => patience.abort();
  context.responses.admit(reply, giveUp);
  const timer = setTimeout(giveUp, LONGEST_POLL);
  reply.raw.once('close', giveUp);
  if ((parametersOf(request).get('non-blocking') ?? '0') !== '0') giveUp();
  const events = await channel
    .poll(position, MOST_IN_A_POLL, patience.signal)
    .finally(() => clearTimeout(timer));

  const shape = { json: accepts(request, JSON_TYPE), gzipped: prefers(request, 'gzip') === true };
  const { body, etag } = await sharedAnswer(events, shape, context.gateway.setup.config);
  void reply.headers({ etag, [POSITION_HEADER]: headerText(events.at(-1)?.id ?? position) });
  if (request.headers['if-none-match'] === etag) return reply.code(304).send();
  if (shape.gzipped) void reply.header('content-encoding', 'gzip');
  return reply.type(shape.json ? JSON_TYPE : STREAM_TYPE).send(body);
}

type Shape = Record<'json' | 'gzipped', boolean>;
const answers = new WeakMap<readonly StreamEvent[], Map<string, ReturnType<typeof answer>>>();

/** Made once for all the polls that one commit answers. */
function sharedAnswer(events: readonly StreamEvent[], shape: Shape, config: Config) {
  const made = answers.get(events) ?? answers.set(events, new Map()).get(events)!;
  const key = JSON.stringify(shape);
  return made.get(key) ?? made.set(key, answer(events, shape, config)).get(key)!;
}

async function answer(events: readonly StreamEvent[], { json, gzipped }: Shape, config: Config) {
  const [texts, parts]: [string[], Buffer[]] = [[], []];
  await inSlices(events, undefined, (event) => {
    if (json) texts.push(ztreamyJson(event, config));
    else parts.push(NATIVE.encode(event, config));
  });
  const plain = json ? Buffer.from(`[${texts.join(',')}]`) : Buffer.concat(parts);
  const body = gzipped ? await promisify(gzip)(plain) : plain;
  return { body, etag: `"${createHash('sha1').update(body).digest('hex')}"` };
}
