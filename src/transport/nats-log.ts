/**
 * Reads a JetStream stream in order, from a position that the reader keeps and the server does not. Every failure is
 * handled in one way: the consumer is thrown away, and another is made at the reader's position.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { StreamState } from '@nats-io/jetstream';
import type { Msg } from '@nats-io/transport-node';
import { findStream } from './nats-fleet.js';
import { NatsFailure, natsOutage, type NatsLink, type NatsSession } from './nats-link.js';
import type { Outage } from './outage.js';

export interface LogEntry {
  readonly sequence: number;
  /** The server's timestamp in nanoseconds, as digits. It tells this message from any other at its sequence. */
  readonly stamp: string;
  /** The server's timestamp in milliseconds. */
  readonly time: number;
  readonly subject: string;
  readonly data: Uint8Array;
  /** How many messages come after this one in the stream. */
  readonly pending: number;
}

export interface LogReader {
  /** Returns the sequence to read from, given what the stream holds. If it throws, it is asked again later. */
  from(stream: StreamState | undefined): number;
  /**
   * Is given each entry in order. A sequence is skipped only if the stream has lost it. If this throws, `from` is
   * asked again.
   */
  take(entry: LogEntry): void;
  /** Called when the server has had nothing more to send. This is surer than an entry's `pending`. */
  drained(): void;
  /** While this returns false, the reader is given nothing. */
  ready(): boolean;
  up(): void;
  down(outage: Outage): void;
}

const BATCH = 1000;
/** The server answers a request within this long, if only to say that it has nothing. */
const PULL_FOR = 1000;
const PATIENCE = 2 * PULL_FOR;
const RETRY = 250;
const LONGEST_RETRY = 2000;
const ABANDONED_AFTER = 15_000;
const NANOSECONDS = 1e6;
const [EXPIRED, CONFLICT] = [408, 409];
const NOT_READY = new Error('the reader is not ready');

/** Gives the stream's entries to `reader` until `signal` is aborted. The reader is not called after that. */
export async function followLog(link: NatsLink, stream: string, reader: LogReader, signal: AbortSignal) {
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      if (!reader.ready()) throw NOT_READY;
      const session = await link.session();
      const info = await findStream(session, stream);
      signal.throwIfAborted();
      const consumer = await Consumer.open(session, stream, reader.from(info?.state), reader, signal);
      try {
        reader.up();
        for (; !signal.aborted; failures = 0) await consumer.pull();
      } finally {
        consumer.close();
      }
    } catch (error) {
      if (signal.aborted) return;
      if (error !== NOT_READY) reader.down(natsOutage(error, link.address));
      const wait = error === NOT_READY ? RETRY : Math.min(LONGEST_RETRY, RETRY * failures);
      await sleep(wait, undefined, { signal }).catch(() => {});
    }
  }
}

/**
 * Speaks JetStream's pull protocol directly, since the client's own consumers need NATS 2.10 and retry in ways of
 * their own.
 */
class Consumer {
  readonly #session: NatsSession;
  readonly #next: string;
  readonly #inbox: string;
  readonly #from: number;
  readonly #reader: LogReader;
  readonly #signal: AbortSignal;
  readonly close: () => void;
  #delivered = 0;
  #asked = 0;
  #failure: Error | undefined;
  #settle = () => {};

  static async open(
    session: NatsSession,
    stream: string,
    from: number,
    reader: LogReader,
    signal: AbortSignal,
  ) {
    const { name } = await session.jetstream.consumers.add(stream, {
      deliver_policy: 'by_start_sequence',
      opt_start_seq: from,
      ack_policy: 'none',
      num_replicas: 1,
      mem_storage: true,
      inactive_threshold: ABANDONED_AFTER * NANOSECONDS,
    });
    signal.throwIfAborted();
    return new Consumer(session, `$JS.API.CONSUMER.MSG.NEXT.${stream}.${name}`, from, reader, signal);
  }

  private constructor(
    session: NatsSession,
    next: string,
    from: number,
    reader: LogReader,
    signal: AbortSignal,
  ) {
    this.#session = session;
    this.#next = next;
    this.#inbox = session.inbox();
    this.#from = from;
    this.#reader = reader;
    this.#signal = signal;
    const subscription = session.connection.subscribe(this.#inbox, {
      callback: (error, message) => {
        try {
          if (error) throw error;
          if (!this.#failure && !signal.aborted) this.#receive(message);
        } catch (failure) {
          this.#fail(failure as Error);
        }
      },
    });
    const lost = () => this.#fail(new NatsFailure({ cause: `${session.server} closed the connection` }));
    void subscription.closed.then(lost);
    signal.addEventListener('abort', lost);
    this.close = () => {
      signal.removeEventListener('abort', lost);
      if (!session.connection.isClosed()) subscription.unsubscribe();
    };
  }

  /** Asks for one batch, and resolves when it has been delivered or has expired. */
  async pull(): Promise<void> {
    if (this.#failure) throw this.#failure;
    const { connection, largest } = this.#session;
    const request = { batch: BATCH, max_bytes: 2 * largest, expires: PULL_FOR * NANOSECONDS };
    const settled = new Promise<void>((resolve) => (this.#settle = resolve));
    this.#asked = BATCH;
    connection.publish(this.#next, JSON.stringify(request), { reply: this.#inbox });
    let waiting = true;
    // Once a ping is back, all that was sent before it has come, however slow the link or busy this process.
    const watchdog = setInterval(() => {
      const before = this.#delivered;
      const giveUp = () => {
        if (waiting && this.#delivered === before) this.#fail(new Error('timeout'));
      };
      connection.flush().then(giveUp, giveUp);
    }, PATIENCE);
    await settled;
    waiting = false;
    clearInterval(watchdog);
    this.#signal.throwIfAborted();
  }

  #receive({ reply, subject, data, headers }: Msg): void {
    if (!reply) {
      const { code = 0, description = '' } = headers ?? {};
      if (code === EXPIRED && this.#asked === BATCH) this.#reader.drained();
      if (code === EXPIRED || (code === CONFLICT && /MaxBytes|Completed/i.test(description)))
        return this.#settle();
      throw new Error(description || 'no responders');
    }
    if (!this.#reader.ready()) throw NOT_READY;
    // $JS.ACK.stream.consumer.deliveries.sequence.count.stamp.pending; the longer form has two more before those.
    const words = reply.split('.');
    const at = words.length === 9 ? 5 : 7;
    const [sequence, stamp] = [Number(words[at]), words[at + 2]!];
    if (Number(words[at + 1]) !== ++this.#delivered) throw new Error('a message was lost on its way');
    // A replica that is behind starts a consumer earlier than it was asked to.
    if (sequence >= this.#from) {
      const [time, pending] = [Number(stamp.slice(0, -6)), Number(words[at + 3])];
      this.#reader.take({ sequence, stamp, time, subject, data, pending });
    }
    if (--this.#asked === 0) this.#settle();
  }

  #fail(error: Error): void {
    this.#failure ??= error;
    this.#settle();
  }
}
