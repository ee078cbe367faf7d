import type { Clock } from '../model/clock.js';
import type { DerivedEvent } from '../model/derived-event.js';
import type { SinkLimits } from '../sinks/limits.js';
import { Deferral, Refusal, Unavailable, Unsendable, type Sink } from '../sinks/sink.js';
import { HeldEvents, SUSPICIONS, type Suspicion } from './held-events.js';

const FIRST_BACKOFF = 1000;
const LONGEST_DEFERRAL = 86_400_000;
/** How long a stop waits for an answer that is on its way, to spare the receiver a repeat. */
const STOP_GRACE = 1000;
/** A batch that was halved grows back by this much at each success. */
const REGROWTH = 1.25;
/** Slow probes end after this long, since the event at the head should be the first to find a receiver that is back. */
const PROBING_TIME = 5000;
/** The event at the head is tried alone this many times before probes begin. */
const SINGLE_TRIES = 3;
/** Where one event has been shown to cause a kind of failure, more are likely, so for this long probes begin at once. */
const PROOF_REMEMBERED = 600_000;

export interface OutgoingBatch {
  readonly events: readonly DerivedEvent[];
  /** After this many milliseconds the batch has expired, and must not be sent. */
  readonly timeLeft: number;
  /** Where its last event stands in the queue. A state or a heartbeat has none, and is not set aside when it is refused. */
  readonly position?: number;
  /** How many events are delivered with it, if those in `events` only stand for them. */
  readonly count?: number;
  /** Removes the events from the queue, once they have been delivered. */
  settle(): void;
  /** Moves the one event out of the queue, to be kept for `resend`. */
  setAside?(): void;
  /** Lets whatever else waits go before this state or heartbeat. */
  postpone?(): void;
  /** Has the events of a group that was refused offered one at a time. */
  split?(): void;
}

/** What a `Sender` needs of the running sink that owns it. */
export interface SenderContext {
  open(): Promise<Sink>;
  /**
   * The next events to send, at most `count`. Until they are settled, they are offered again. Those at the positions in
   * `sent` have been delivered, so they do not expire.
   */
  next(count: number, sent: ReadonlySet<number>): OutgoingBatch | undefined;
  /** The first event past `position` that has not expired. */
  after(position: number): OutgoingBatch | undefined;
  limits(): SinkLimits;
  delivered(count: number): void;
  setAside(event: DerivedEvent, reason: string): void;
  /** `refused` is whether the other side answered, and said no. */
  failed(cause: string, refused: boolean): void;
}

interface Failure {
  readonly error: unknown;
  /** Missing if the events cannot be the cause. */
  readonly suspicion?: Suspicion;
}

/** An event that is sent ahead of the queue, and only once. */
interface Trial {
  readonly event: DerivedEvent;
  readonly resolve: (answer: string | void) => void;
  readonly reject: (error: unknown) => void;
}

/** Sends one sink's events in order, one request at a time, until each is taken or set aside. */
export class Sender {
  readonly #context: SenderContext;
  readonly #clock: Clock;
  readonly #random: () => number;
  readonly #trials: Trial[] = [];
  #sink: Sink | undefined;
  #outdated = false;
  #batchLimit = Infinity;
  #failures = 0;
  #held = new HeldEvents();
  /** How many tries in a row have failed in a way that an event could cause. */
  #suspectFailures = 0;
  #lastProof: { readonly suspicion: Suspicion; readonly at: number } | undefined;
  /** The length of the last back-off, which sets how many probes may fail after it, and how many have. */
  #waited = 0;
  #failedProbes = 0;
  /** Whether the probes stopped for want of events, so that a new event need not wait out the back-off. */
  #wantsProbe = false;
  /**
   * A receiver that asks for a wait is sent nothing sooner, so the head and a probe take turns to come after a wait.
   * This is the head's failure while it is a probe's turn, and `'taken'` for the try that follows a probe at once.
   */
  #deferredProbe: Suspicion | 'taken' | undefined;
  #cancelWait: (() => void) | undefined;
  #cancelExpiry: (() => void) | undefined;
  #busy = false;
  #running: Promise<void> = Promise.resolve();
  #attempt: AbortController | undefined;
  #stopped = false;
  /** Resolves when the request that is under way has ended, well or badly. */
  answered: Promise<unknown> = Promise.resolve();

  constructor(context: SenderContext, clock: Clock, random: () => number) {
    this.#context = context;
    this.#clock = clock;
    this.#random = random;
  }

  /** Sends whatever waits, unless a back-off is under way. */
  nudge(): void {
    if (this.#busy || this.#stopped) return;
    if (this.#cancelWait && !(this.#wantsProbe && this.#context.after(this.#held.last))) return;
    this.#endWait();
    this.#busy = true;
    this.#running = this.#run();
  }

  /** Ends any back-off and sends at once, because the other side is back. */
  retry(): void {
    this.#endWait();
    this.#failures = 0;
    this.nudge();
  }

  /** Sends an event as soon as the sink is free, and gives the answer. A failure is neither counted nor tried again. */
  sendOnce(event: DerivedEvent): Promise<string | void> {
    return new Promise((resolve, reject) => {
      this.#trials.push({ event, resolve, reject });
      this.retry();
    });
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
        const trial = this.#trials.shift();
        if (trial) {
          await this.#request(this.#sink, [trial.event], Infinity).then(trial.resolve, trial.reject);
          continue;
        }
        const { overtakers } = this.#held;
        const most = this.#sink.batches && this.#held.last === 0 ? this.#context.limits().batch : 1;
        const batch = this.#context.next(Math.min(most, this.#batchLimit), overtakers);
        if (!batch) return;
        await this.#deliver(this.#sink, batch);
      }
    } catch (error) {
      if (!this.#sink) for (const { reject } of this.#trials.splice(0)) reject(error);
      if (!this.#stopped) this.#backOff(error);
    } finally {
      this.#busy = false;
    }
    if (this.#trials.length > 0) this.retry();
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

  /** Throws if the sink is to back off. */
  async #deliver(sink: Sink, batch: OutgoingBatch): Promise<void> {
    const { events, position } = batch;
    // What was known of events that have left the queue says nothing of this one.
    if (position !== undefined && position > this.#held.last) this.#held = new HeldEvents();
    if (position !== undefined && this.#held.overtakers.has(position)) return this.#delivered(batch);
    const deferredProbe = this.#deferredProbe;
    this.#deferredProbe = undefined;
    if (typeof deferredProbe === 'object' && position !== undefined && this.#held.last > 0) {
      if (await this.#probe(sink, deferredProbe, true)) this.#deferredProbe = 'taken';
      this.#wantsProbe = false;
      return;
    }
    const failure = await this.#send(sink, batch);
    if (!failure) {
      if (position !== undefined) this.#held = new HeldEvents();
      this.#batchLimit = Math.ceil(this.#batchLimit * REGROWTH);
      return this.#delivered(batch);
    }

    const { error, suspicion } = failure;
    const turnedDown = error instanceof Refusal || error instanceof Unsendable;
    if (turnedDown && batch.split) return batch.split();
    if (turnedDown && events.length > 1) {
      this.#batchLimit = Math.ceil(events.length / 2);
      return;
    }
    if (error instanceof Unsendable) return this.#setAside(batch, error);
    if (position === undefined || !suspicion) {
      this.#suspectFailures = 0;
      batch.postpone?.();
      throw error;
    }

    const now = this.#clock.monotonic();
    const known = this.#lastProof?.suspicion === suspicion && now - this.#lastProof.at < PROOF_REMEMBERED;
    const patienceLeft = known ? 0 : suspicion.patience - ++this.#suspectFailures;
    if (patienceLeft <= SINGLE_TRIES) this.#batchLimit = 1;
    // A receiver that limits requests is best sent whole batches, so nothing is held for it at first.
    if (events.length > 1 || (error instanceof Deferral && patienceLeft > SINGLE_TRIES)) throw error;
    if (this.#held.headFailed(position, suspicion)) {
      this.#lastProof = { suspicion, at: now };
      return this.#setAside(batch, error);
    }
    if (patienceLeft > 0) throw error;
    if (error instanceof Deferral) {
      if (deferredProbe !== 'taken') this.#deferredProbe = suspicion;
      throw error;
    }
    if (!(await this.#probe(sink, suspicion))) throw error;
  }

  /** Tries the events behind the held ones until one is taken, and says whether one was. */
  async #probe(sink: Sink, { probeRate }: Suspicion, headDeferred = false): Promise<boolean> {
    const held = this.#held;
    const allowed = Math.max(1, (probeRate * Math.max(FIRST_BACKOFF, this.#waited)) / 1000);
    const until = this.#clock.monotonic() + PROBING_TIME;
    while (
      this.#failedProbes < allowed &&
      this.#clock.monotonic() < until &&
      !this.#stopped &&
      !this.#outdated
    ) {
      const probe = this.#context.after(held.last);
      this.#wantsProbe = !probe;
      if (!probe) break;
      const failure = await this.#send(sink, probe);
      if (failure && !failure.suspicion && !(failure.error instanceof Unsendable)) throw failure.error;
      // Unless the head met the same answer, a request to wait says nothing of this probe, which keeps its turn.
      if (headDeferred || !(failure?.error instanceof Deferral)) held.probed(probe.position!, !failure);
      if (failure?.error instanceof Deferral) throw failure.error;
      if (failure) this.#failedProbes++;
      else {
        this.#failures = 0;
        return true;
      }
    }
    return false;
  }

  #delivered(batch: OutgoingBatch): void {
    this.#failures = this.#failedProbes = this.#waited = 0;
    if (batch.position !== undefined) this.#suspectFailures = 0;
    batch.settle();
    this.#context.delivered(batch.count ?? batch.events.length);
  }

  #setAside(batch: OutgoingBatch, error: unknown): void {
    if (batch.setAside) batch.setAside();
    else batch.settle();
    this.#context.setAside(batch.events[0]!, causeOf(error));
  }

  async #send(sink: Sink, { events, timeLeft }: OutgoingBatch): Promise<Failure | undefined> {
    let reached = false;
    try {
      await this.#request(sink, events, timeLeft, () => (reached = true));
      return undefined;
    } catch (error) {
      return { error, suspicion: this.#stopped ? undefined : suspicionOf(error, reached) };
    }
  }

  async #request(sink: Sink, events: readonly DerivedEvent[], timeLeft: number, reached?: () => void) {
    const attempt = (this.#attempt = new AbortController());
    const { signal } = attempt;
    const cancelTimeout = this.#clock.after(Math.min(timeLeft, this.#context.limits().sink_timeout), () =>
      attempt.abort(new Error('no answer in time')),
    );
    const aborted = new Promise<never>((_, reject) =>
      signal.addEventListener('abort', () => reject(signal.reason as Error)),
    );
    try {
      const answer = Promise.race([aborted, sink.send(events, signal, reached)]);
      this.answered = answer.catch(() => {});
      return await answer;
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
    const cancelWait = this.#clock.after(wait, () => {
      this.#endWait();
      this.#waited = longest;
      this.#failedProbes = 0;
      this.nudge();
    });
    this.#cancelWait = () => {
      cancelWait();
      this.#cancelExpiry?.();
    };
    this.#context.failed(causeOf(error), error instanceof Refusal);
    this.#expireMeanwhile();
  }

  /** Asking for the next event drops those that have expired, which should not wait for the end of a long back-off. */
  #expireMeanwhile(): void {
    const { timeLeft = Infinity } = this.#context.next(1, this.#held.overtakers) ?? {};
    if (timeLeft < LONGEST_DEFERRAL)
      this.#cancelExpiry = this.#clock.after(timeLeft, () => this.#expireMeanwhile());
  }

  #endWait(): void {
    this.#cancelWait?.();
    this.#cancelWait = undefined;
    this.#wantsProbe = false;
  }
}

function suspicionOf(error: unknown, reached: boolean): Suspicion | undefined {
  if (error instanceof Refusal) return SUSPICIONS.refused;
  if (error instanceof Unavailable) return SUSPICIONS.unavailable;
  if (error instanceof Deferral) return SUSPICIONS[error.unavailable ? 'unavailable' : 'failed'];
  return reached ? SUSPICIONS.failed : undefined;
}

/** A connection that fails on each of a host's addresses has no message of its own. */
export function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
