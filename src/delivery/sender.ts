import type { Clock } from '../model/clock.js';
import type { DerivedEvent } from '../model/derived-event.js';
import type { SinkLimits } from '../sinks/limits.js';
import { Deferral, Refusal, type Sink } from '../sinks/sink.js';

const FIRST_BACKOFF = 1000;
const LONGEST_DEFERRAL = 86_400_000;
/** How long a stop waits for an answer that is on its way, to spare the receiver a repeat. */
const STOP_GRACE = 1000;
/** A batch that was halved grows back by this much at each success. */
const REGROWTH = 1.25;

export interface OutgoingBatch {
  readonly events: readonly DerivedEvent[];
  /** After this many milliseconds the batch has expired, and must not be sent. */
  readonly timeLeft: number;
  /** Removes the events from the queue, once they have been delivered or set aside. */
  settle(): void;
}

/** What a `Sender` needs of the running sink that owns it. */
export interface SenderContext {
  open(): Promise<Sink>;
  /** The next events to send, at most `count`. Until they are settled, they are offered again. */
  next(count: number): OutgoingBatch | undefined;
  limits(): SinkLimits;
  delivered(count: number): void;
  refused(event: DerivedEvent, reason: string): void;
  failed(cause: string): void;
}

/** Sends one sink's events in order, one request at a time, until each is taken or refused. */
export class Sender {
  readonly #context: SenderContext;
  readonly #clock: Clock;
  readonly #random: () => number;
  #sink: Sink | undefined;
  #outdated = false;
  #batchLimit = Infinity;
  #failures = 0;
  #cancelWait: (() => void) | undefined;
  #busy = false;
  #running: Promise<void> = Promise.resolve();
  #attempt: AbortController | undefined;
  #stopped = false;

  constructor(context: SenderContext, clock: Clock, random: () => number) {
    this.#context = context;
    this.#clock = clock;
    this.#random = random;
  }

  /** Sends whatever waits, unless a back-off is under way. */
  nudge(): void {
    if (this.#busy || this.#cancelWait || this.#stopped) return;
    this.#busy = true;
    this.#running = this.#run();
  }

  /** Ends any back-off and sends at once, because the other side is back. */
  retry(): void {
    this.#cancelWait?.();
    this.#cancelWait = undefined;
    this.#failures = 0;
    this.nudge();
  }

  /** Opens the sink afresh with its new settings. A request that is under way ends first, which keeps the order. */
  reopen(): void {
    this.#outdated = true;
    this.#batchLimit = Infinity;
    this.retry();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#cancelWait?.();
    const cancelGrace = this.#clock.after(STOP_GRACE, () => this.#attempt?.abort(new Error('stopping')));
    await this.#running;
    cancelGrace();
    await this.#sink?.close();
  }

  async #run(): Promise<void> {
    try {
      while (!this.#stopped) {
        if (!this.#sink || this.#outdated) {
          await this.#open();
          continue;
        }
        const most = this.#sink.batches ? this.#context.limits().batch : 1;
        const batch = this.#context.next(Math.min(most, this.#batchLimit));
        if (!batch) return;
        await this.#deliver(this.#sink, batch);
      }
    } catch (error) {
      if (!this.#stopped) this.#backOff(error);
    } finally {
      this.#busy = false;
    }
  }

  async #open(): Promise<void> {
    const old = this.#sink;
    this.#sink = undefined;
    this.#outdated = false;
    // The new sink opens before the old one closes, so that a shared serial port stays open and its board is not reset.
    try {
      this.#sink = await this.#context.open();
    } finally {
      await old?.close();
    }
  }

  async #deliver(sink: Sink, batch: OutgoingBatch): Promise<void> {
    const { events } = batch;
    try {
      await this.#send(sink, batch);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#batchLimit = Math.ceil(events.length / 2);
      if (events.length > 1) return;
      batch.settle();
      return this.#context.refused(events[0]!, error.message);
    }
    this.#failures = 0;
    this.#batchLimit = Math.ceil(this.#batchLimit * REGROWTH);
    batch.settle();
    this.#context.delivered(events.length);
  }

  async #send(sink: Sink, { events, timeLeft }: OutgoingBatch): Promise<void> {
    const attempt = (this.#attempt = new AbortController());
    const { signal } = attempt;
    const cancelTimeout = this.#clock.after(Math.min(timeLeft, this.#context.limits().sink_timeout), () =>
      attempt.abort(new Error('no answer in time')),
    );
    const aborted = new Promise<never>((_, reject) =>
      signal.addEventListener('abort', () => reject(signal.reason as Error)),
    );
    try {
      await Promise.race([aborted, sink.send(events, signal)]);
    } finally {
      cancelTimeout();
      this.#attempt = undefined;
    }
  }

  #backOff(error: unknown): void {
    const longest = Math.min(this.#context.limits().backoff, FIRST_BACKOFF * 2 ** this.#failures++);
    const asked = error instanceof Deferral ? Math.min(error.wait, LONGEST_DEFERRAL) : 0;
    // Jitter keeps a fleet of gateways from coming back at one instant.
    const wait = this.#outdated ? 0 : Math.max(asked, longest * (0.5 + this.#random() / 2));
    this.#cancelWait = this.#clock.after(wait, () => {
      this.#cancelWait = undefined;
      this.nudge();
    });
    this.#context.failed(causeOf(error));
  }
}

/** A connection that fails on each of a host's addresses has no message of its own. */
function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
