import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const HANG_UP = 'a hang-up';

/**
 * A real HTTP server for one test. `answer` gives a status, `[status, headers, body]`, `HANG_UP`, or `undefined` for
 * silence, and may be replaced at any time. `requests` holds all that came, and `taken` those that were answered with 2xx.
 */
export async function startUpstream(answer = () => 200, port = 0) {
  const upstream = {
    answer,
    requests: [],
    taken: [],
    /** The events in the JSON arrays that were taken. */
    events: () => upstream.taken.flatMap(({ body }) => JSON.parse(body)),
    bodies: () => upstream.taken.map(({ body }) => body),
  };
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => undefined);
    if (body === undefined) return;
    const request = { method: incoming.method, url: incoming.url, headers: incoming.headers, body };
    upstream.requests.push(request);
    const [status, headers, said] = [upstream.answer(request)].flat();
    if (status === undefined) return;
    if (status === HANG_UP) return void response.destroy();
    if (status < 300) upstream.taken.push(request);
    response.writeHead(status, headers).end(said);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  upstream.url = `http://127.0.0.1:${server.address().port}`;
  return upstream;
}
