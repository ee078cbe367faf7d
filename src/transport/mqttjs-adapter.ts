/**
 * Everything that relies on the internals of mqtt.js, written against version 5.17. Each function says why it is
 * needed and what to check at an upgrade. Then run the tests of test/transport and of the MQTT source.
 */
import type { Duplex, Transform } from 'node:stream';
import type { IPublishPacket, MqttClient } from 'mqtt';

/**
 * Puts a filter between each socket and the client's parser, which would gather a packet of any size. Call it before
 * `connect`. mqtt.js has no hook there: it pipes the socket into its parser in the same call that makes the socket.
 *
 * At an upgrade, check that `connect` still calls the private `streamBuilder`, and then `pipe` on what that returns.
 */
export function insertFilter(client: MqttClient, makeFilter: () => Transform): void {
  const internals = client as unknown as { streamBuilder: (client: MqttClient) => Duplex };
  const build = internals.streamBuilder;
  internals.streamBuilder = (owner) => {
    const stream = build(owner);
    const filter = stream.pipe(makeFilter());
    filter.on('error', (error) => stream.destroy(error));
    stream.pipe = (parser) => filter.pipe(parser);
    return stream;
  };
}

const PUBACK = 0x40;
const SKIP_PUBACK = new Error('acknowledged after the commit');
/**
 * Node reads up to 2 MB from a socket before anything else may run, and some brokers send a backlog far past the
 * window. A pause after this many messages lets commits, sinks and other sources in, which bounds memory too.
 */
const MESSAGES_IN_A_TURN = 1000;

/**
 * Hands each message to `receive` while `isWanted`, and leaves it to the receiver to acknowledge one of QoS 1.
 * mqtt.js acknowledges a message as soon as it is handled, so a crash before the commit would lose it. Its hook
 * `handleMessage` can wait, but then no other message is read, and each would need a commit of its own.
 *
 * At an upgrade, check in handlers/publish.js that an error from `handleMessage` still skips the PUBACK and goes on to
 * the next packet, and whether the library now has manual acknowledgements.
 */
export function acknowledgeManually(
  client: MqttClient,
  isWanted: () => boolean,
  receive: (packet: IPublishPacket, acknowledge: (() => void) | undefined) => void,
): void {
  let received = 0;
  client.handleMessage = (packet, done) => {
    if (!isWanted()) return done(SKIP_PUBACK);
    const id = packet.qos === 1 ? packet.messageId : undefined;
    receive(packet, id === undefined ? undefined : () => writePuback(client, id));
    const outcome = id === undefined ? undefined : SKIP_PUBACK;
    if (++received % MESSAGES_IN_A_TURN === 0) setImmediate(done, outcome);
    else done(outcome);
  };
}

/** Writes straight to the client's socket. All the acknowledgements of one commit go out in one write. */
function writePuback(client: MqttClient, id: number): void {
  const { stream } = client;
  if (!stream.writable) return;
  if (stream.writableCorked === 0) {
    stream.cork();
    process.nextTick(() => stream.uncork());
    // This traffic proves both ends alive. The answer to a ping could wait behind a backlog until it is too late.
    client.reschedulePing();
  }
  stream.write(Buffer.from([PUBACK, 2, id >> 8, id & 255]));
}

/**
 * Whether a publish failed only because its connection is ending. mqtt.js says so before it emits `close`, without the
 * cause, and at times while it still counts as connected. At an upgrade, check the text in `_flush` of client.js.
 */
export const isConnectionClosed = (error: Error): boolean => error.message === 'Connection closed';

/**
 * Whether the broker turned a message down with a reason code that MQTT does not list for a PUBACK. mqtt.js takes that
 * for a malformed packet, and hangs up. At an upgrade, check the text in `_parseConfirmation` of mqtt-packet.
 */
export const isUnlistedRefusal = (error: unknown): boolean =>
  error instanceof Error && error.message.includes('Invalid puback reason code');
