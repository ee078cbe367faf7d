import type { FastifyReply, FastifyRequest, onRequestHookHandler } from 'fastify';
import { overLimit } from '../../formats/format.js';
import { didYouMean } from '../../model/suggestion.js';
import { readBody } from '../body.js';
import { refuse } from '../guards.js';
import type { Routes } from '../route.js';

type Post = { Params: { name: string; device?: string } };

/** fastify refuses a malformed content type, but the source's `format` says what a device sends. */
const hideContentType: onRequestHookHandler = ({ raw }, _reply, next) => {
  delete raw.headers['content-type'];
  next();
};

export const sourceRoutes: Routes = (app, { gateway }) => {
  const post = async (
    { params: { name, device }, headers, raw }: FastifyRequest<Post>,
    reply: FastifyReply,
  ) => {
    const { sources, limits } = gateway.setup.config;
    if (!Object.hasOwn(sources, name) || !sources[name]!.http) {
      const known = Object.keys(sources).filter((other) => sources[other]!.http);
      return refuse(reply, 404, `no source with \`http: true\` is named "${name}"${didYouMean(name, known)}`);
    }
    if (!/^(?:identity)?$/i.test(headers['content-encoding'] ?? '')) {
      const fault = { reason: 'compressed', detail: 'send the body without a Content-Encoding' };
      gateway.message(name, { fault });
      return refuse(reply, 415, fault.detail);
    }
    const payload = await readBody(raw, limits.message);
    if (!payload) {
      const fault = overLimit('message', 'the message is too large', limits);
      gateway.message(name, { fault });
      return refuse(reply, 413, fault.detail);
    }

    const key = headers['idempotency-key']?.toString();
    const receipt = gateway.message(name, {
      payload,
      device: device || undefined,
      mediaType: raw.headersDistinct['content-type']?.[0],
      // Devices that count their own keys must not cancel each other's.
      identity: key ? JSON.stringify([device ?? '', key]) : undefined,
      redelivered: true,
    });
    if (receipt.fate === 'rejected') return refuse(reply, 400, receipt.detail);
    await gateway.committed();
    return receipt.fate === 'accepted'
      ? { status: 'accepted' }
      : { status: 'dropped', reason: receipt.detail };
  };
  app.post<Post>('/sources/:name', { onRequest: hideContentType }, post);
  app.post<Post>('/sources/:name/:device', { onRequest: hideContentType }, post);
};
