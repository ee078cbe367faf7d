import { Duplex, type Transform } from 'node:stream';

/** `socket`, with `filter` on its reading side. A failure of the socket is only its end. */
export function filteredSocket(socket: Duplex, filter: Transform): Duplex {
  const filtered = new Duplex({
    read: () => void filter.resume(),
    writev: (chunks, done) =>
      void socket.write(Buffer.concat(chunks.map(({ chunk }) => chunk as Buffer)), done),
    final: (done) => void socket.end(done),
    destroy(error, done) {
      socket.destroy();
      done(error);
    },
  });
  // A peer that has sent its last packet and gone must still be heard out.
  socket.on('error', () => undefined).on('close', () => filter.end());
  socket.pipe(filter, { end: false });
  filter.on('data', (chunk) => filtered.push(chunk) || filter.pause());
  filter.on('end', () => filtered.push(null)).on('error', (error) => filtered.destroy(error));
  return filtered;
}
