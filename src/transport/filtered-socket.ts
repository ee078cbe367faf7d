import { Duplex, type Transform } from 'node:stream';

/** Wraps a socket so that what is read from it passes through `filter`. An error of the socket only ends the stream. */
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
  // What a peer sent just before it left must still be read, so the filter is ended and not destroyed.
  socket.on('error', () => undefined).on('close', () => filter.end());
  socket.pipe(filter, { end: false });
  filter.on('data', (chunk) => filtered.push(chunk) || filter.pause());
  filter.on('end', () => filtered.push(null)).on('error', (error) => filtered.destroy(error));
  return filtered;
}
