import type { IncomingMessage } from 'node:http';
import type { FastifyRequest } from 'fastify';

/** The Content-Type as it was sent. It is hidden from fastify, which would refuse a malformed one before any route. */
export const contentTypeOf = (request: IncomingMessage) => request.headersDistinct['content-type']?.[0];

/**
 * A request's body, or `undefined` as soon as it is known to be longer than `limit`. It rejects with a 503 if
 * `limits.uploads` has no room for it. The rest of a refused body is read and discarded, because a sender that is cut
 * off while it writes sees a broken pipe, and never the answer.
 */
export function readBody({ raw, server }: FastifyRequest, limit: number): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] | undefined = [];
    let length = 0;
    const settle = (outcome: Buffer | Error | undefined) => {
      chunks = undefined;
      upload.release();
      if (outcome instanceof Error) reject(outcome);
      else resolve(outcome);
    };
    const upload = server.uploads.begin(settle);
    if (Number(raw.headers['content-length']) > limit) settle(undefined);
    raw.on('data', (chunk: Buffer) => {
      length += chunk.length;
      if (length > limit) settle(undefined);
      if (!chunks) return;
      chunks.push(chunk);
      upload.hold(chunk);
    });
    raw.on('end', () => settle(chunks && Buffer.concat(chunks)));
    raw.on('error', settle);
  });
}
