/**
 * Keeps one partition at the end of its log. A partition's time moves only with the log's messages, so when a timer is
 * due and the log is quiet, this asks for a beat: an empty message that carries the server's time.
 */
import type { StreamState } from '@nats-io/jetstream';
import type { Redact } from '../model/redaction.js';
import type { StoredEvent } from '../store/commit.js';
import { NatsFailure } from '../transport/nats-link.js';
import type { LogEntry, LogReader } from '../transport/nats-log.js';
import { outageText, type Outage } from '../transport/outage.js';
import { PartitionStopped, type Partition } from './partition.js';
import type { ReaderStatus } from '../model/fleet-status.js';

export interface ReaderListener {
  /** Called after each message, whether or not it gave any results. */
  results(results: readonly StoredEvent[]): void;
  stopped(message: string): void;
  hasRoom(): boolean;
  readonly redact: Redact;
}

/** The least time between beats: when a timer is surely due by the log's time, and when only our clock says so. */
const [BEAT_APART, DOUBTFUL_BEAT_APART] = [100, 1000];

const RESTORE = "Stop this worker, and start it from a peer's backup";

export class PartitionReader implements LogReader {
  readonly partition: Partition;
  /** By the monotonic clock. */
  failingSince: number | undefined;
  readonly #listener: ReaderListener;
  readonly #stopping = new AbortController();
  #state: ReaderStatus['state'] = 'connecting';
  #error: string | undefined;
  #lag: number | undefined;
  #heardAt = -Infinity;
  #beatAt = -Infinity;
  #sawGap = false;

  constructor(partition: Partition, listener: ReaderListener) {
    this.partition = partition;
    this.#listener = listener;
  }

  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  get caughtUp(): boolean {
    return this.#state === 'up' && this.#lag === 0 && this.ready();
  }

  stop(): void {
    this.#stopping.abort();
  }

  status(): ReaderStatus {
    const state = this.#state !== 'stopped' && !this.ready() ? 'held' : this.#state;
    return { state, lag: this.#lag, error: this.#error, ...this.partition.counts };
  }

  /** Whether to send a beat now. The worker's clock only decides when to ask: the server's says what time it is. */
  wantsBeat(): boolean {
    const { due, place } = this.partition;
    if (!this.caughtUp || due === Infinity) return false;
    const now = performance.now();
    const surely = this.#heardAt > -Infinity && place!.time + now - this.#heardAt >= due;
    const perhaps = Date.now() >= due || this.#heardAt === -Infinity;
    if (!(surely || perhaps) || now - this.#beatAt < (surely ? BEAT_APART : DOUBTFUL_BEAT_APART))
      return false;
    this.#beatAt = now;
    return true;
  }

  /** The last message is read again, to see that it is still the same log. */
  from(stream: StreamState | undefined): number {
    const { sequence = 0 } = this.partition.place ?? {};
    if (!stream)
      throw new NatsFailure({
        cause: 'its stream is gone',
        remedy: 'restart a worker, which makes it again',
      });
    // A NATS node that has just been elected may report a shorter log for a moment, so this is tried again.
    if (stream.last_seq < sequence)
      throw new NatsFailure({
        cause: `its log ends at message ${stream.last_seq}, and this worker has read to ${sequence}`,
        remedy: 'if the streams were made anew, start with an empty state folder',
      });
    this.#lag = stream.last_seq - sequence;
    if (stream.first_seq > sequence + 1) this.#failAtGap(sequence + 1, stream.first_seq - 1);
    return Math.max(1, sequence);
  }

  take(entry: LogEntry): void {
    const { sequence = 0, stamp } = this.partition.place ?? {};
    if (entry.sequence === sequence) {
      if (entry.stamp !== stamp)
        this.#fail(
          `message ${sequence} of its log is not the one that this worker read, so the stream was made anew. Start with an empty state folder`,
        );
      return;
    }
    if (entry.sequence > sequence + 1) {
      // A replica that is still being filled may seem to have a gap, so the log is read once more before giving up.
      if (this.#sawGap) this.#failAtGap(sequence + 1, entry.sequence - 1);
      this.#sawGap = true;
      throw new Error(`message ${sequence + 1} did not come`);
    }
    this.#sawGap = false;
    this.#lag = entry.pending;
    this.#heardAt = performance.now();
    try {
      this.#listener.results(this.partition.apply(entry));
    } catch (error) {
      this.#fail(
        error instanceof PartitionStopped
          ? error.message
          : `internal error at message ${entry.sequence}: ${String(error)}. ${RESTORE}`,
      );
    }
  }

  drained(): void {
    this.#lag = 0;
  }

  ready(): boolean {
    return this.#listener.hasRoom();
  }

  up(): void {
    this.#state = 'up';
    this.#error = this.failingSince = undefined;
  }

  down(outage: Outage): void {
    this.#state = 'down';
    this.#error = this.#listener.redact(outageText(outage));
    this.failingSince ??= performance.now();
  }

  #failAtGap(first: number, last: number): never {
    return this.#fail(
      `there is a gap in its log: messages ${first} to ${last} are gone, and were never read here. ${RESTORE}`,
    );
  }

  #fail(reason: string): never {
    this.#state = 'stopped';
    this.#error = reason;
    this.failingSince = undefined;
    this.stop();
    this.#listener.stopped(`partition ${this.partition.number} has stopped: ${reason}`);
    throw new PartitionStopped(reason);
  }
}
