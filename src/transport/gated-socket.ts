import { Duplex, type Transform } from 'node:stream';

/** `socket`, with `gate` on its reading side. A failure of the socket is only its end. */
export function gatedSocket(socket: Duplex, gate: Transform): Duplex {
  const gated = new Duplex({
    read: () => void gate.resume(),
    writev: (chunks, done) =>
      void socket.write(Buffer.concat(chunks.map(({ chunk }) => chunk as Buffer)), done),
    final: (done) => void socket.end(done),
    destroy(error, done) {
      socket.destroy();
      done(error);
    },
  });
  // A peer that has sent its last packet and gone must still be heard out.
  socket.on('error', () => undefined).on('close', () => gate.end());
  socket.pipe(gate, { end: false });
  gate.on('data', (chunk) => gated.push(chunk) || gate.pause());
  gate.on('end', () => gated.push(null)).on('error', (error) => gated.destroy(error));
  return gated;
}
