import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { DerivedEvent } from '../model/derived-event.js';

/** The server that a real gateway would report to. It takes what an HTTP sink sends by default. */
export async function startUpstream(received: (event: DerivedEvent) => void) {
  const server = createServer((request, response) => {
    json(request)
      .then((events) => (events as DerivedEvent[]).forEach(received))
      .then(
        () => response.writeHead(204).end(),
        () => response.writeHead(400).end('POST a JSON array of events\n'),
      );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/events`,
    stop(): void {
      server.close().closeAllConnections();
    },
  };
}
