import type { IncomingMessage } from 'node:http';

/** The Content-Type as it was sent. It is hidden from fastify, which would refuse a malformed one before any route. */
export const contentTypeOf = (request: IncomingMessage) => request.headersDistinct['content-type']?.[0];

/**
 * A request's body, or `undefined` as soon as it is known to be longer than `limit`. The rest of such a body is read
 * and discarded, because a sender that is cut off while it writes sees a broken pipe, and never the answer.
 */
export function readBody(request: IncomingMessage, limit: number): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] | undefined = Number(request.headers['content-length']) > limit ? undefined : [];
    let length = 0;
    if (!chunks) resolve(undefined);
    request.on('data', (chunk: Buffer) => {
      length += chunk.length;
      if (length <= limit) chunks?.push(chunk);
      else resolve((chunks = undefined));
    });
    request.on('end', () => resolve(chunks && Buffer.concat(chunks)));
    request.on('error', reject);
  });
}
