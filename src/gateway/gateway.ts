/**
 * The one core under `run`, `replay`, `test` and `demo`: intake → engine → ids → one commit for a group of ticks →
 * and only then acknowledgements, listeners and sinks.
 *
 * It is synchronous and opens nothing: its clock, store and transports are given to it. Each public method is one
 * turn, which first runs all that is due and ends by asking for the commit and the wake-up that it needs.
 */
import type { InputEvent, Outcome, ProgramChange } from '../engine/contract.js';
import { Engine } from '../engine/engine.js';
import { GATEWAY_RULE, type DerivedEvent } from '../model/derived-event.js';
import { formatDuration } from '../model/duration.js';
import type { StateReader } from '../model/state.js';
import type { Quad } from '../rdf/term.js';
import type { Update } from '../sparql/algebra.js';
import type { Notice } from '../store/commit.js';
import type { Store } from '../store/store.js';
import { WakeTimer } from './wake-timer.js';
import type { CommitSchedule } from './commit-schedule.js';
import { Committer, type GatewayListener } from './committer.js';
import type { Envelope, GatewayOptions } from './contract.js';
import { Delivery } from '../delivery/delivery.js';
import { StoredMap } from '../store/stored-map.js';
import { EventMaker } from './event-maker.js';
import { Intake, type Message, type Receipt } from '../intake/intake.js';
import { Outages } from './outages.js';
import { Output } from './output.js';
import type { RuleEngine } from './rule-engine.js';
import { deliverySettings, engineOptions, needsNewEngine, type Setup } from './setup.js';
import { SourceStreams, type SourceEvent } from './source-streams.js';
import { Timekeeper } from './timekeeper.js';

export type { Envelope, GatewayListener, GatewayOptions };

/** A group this large is committed without waiting, so that memory is bounded whatever `commit` says. */
const LARGE_GROUP = 20_000;
const DISK_RETRY = 1000;
const REDELIVERED = { fate: 'dropped', reason: 'redelivered', detail: 'it has been handled before' } as const;

export class Gateway {
  readonly intake: Intake;
  readonly delivery: Delivery;
  readonly outages: Outages;
  /** How far each source that reads a log has got. */
  readonly bookmarks: StoredMap<unknown>;
  readonly streams: SourceStreams;
  readonly time: Timekeeper;
  readonly startedAt: number;
  /** What was edited while the gateway was stopped. */
  readonly startChange: ProgramChange;
  readonly #options: GatewayOptions;
  readonly #output: Output;
  readonly #wakeTimer: WakeTimer;
  readonly #schedule: CommitSchedule;
  readonly #committer: Committer;
  #setup: Setup;
  #engine: RuleEngine;
  #engines = 0;
  #stopped = false;

  /** Restores the state and runs what is overdue. Nothing is written or sent before `start`. */
  constructor(setup: Setup, options: GatewayOptions) {
    const { store, clock, log, surroundings } = options;
    const { gateway } = setup.config;
    this.#setup = setup;
    this.#options = options;
    this.#schedule = options.commits(() => this.commit());
    this.streams = new SourceStreams(store.read, options.seed, () => this.#setup.config.limits);
    this.#committer = new Committer(store, this.streams, log);
    this.time = new Timekeeper({
      clock,
      reported: options.synchronised,
      tolerance: options.stepTolerance,
      lastCommit: store.lastCommit,
      beforeStep: (from) => this.#advance(from),
      stepped: (from, to) => this.#step(from, to),
    });
    const now = () => this.time.peek();
    const synchronised = () => this.time.synchronised;
    this.startedAt = this.time.latest;
    const events = new EventMaker(gateway, options.seed, synchronised);
    this.#output = new Output(
      this,
      { events, committer: this.#committer, schedule: this.#schedule },
      options,
    );
    this.#wakeTimer = new WakeTimer(clock, () => this.wake());
    this.bookmarks = new StoredMap('gateway.bookmarks', store.read);
    this.outages = new Outages(store.read, clock, now, (kind, source, message) => {
      this.#output.notice(now(), { rule: GATEWAY_RULE, kind, source, message });
    });
    [this.#engine, this.startChange] = this.#startEngine(setup, store.read, this.startedAt);
    this.intake = new Intake(
      setup.intake,
      {
        latest: (device, property) => this.#engine.latest(device, property),
        allLatest: () => this.#engine.allLatest(),
        ingest: (event, arrival) => this.#ingest(event, arrival),
        rejected: ({ time, source, reason }) => this.#output.rejected(time, source, reason),
        synchronised,
        log,
      },
      store.read,
    );
    const wake = (urgent: boolean) => (urgent ? this.#schedule.soon() : this.#commitLater());
    const { newId } = events;
    this.delivery = new Delivery(
      { store, clock, now, synchronised, newId, gateway, log, wake, surroundings, ...options.network },
      deliverySettings(setup.config),
    );
  }

  get setup(): Setup {
    return this.#setup;
  }

  /** For looking at. A reload may put another in its place. */
  get engine(): RuleEngine {
    return this.#engine;
  }

  get store(): Store {
    return this.#options.store;
  }

  /** How many events, readings and acknowledgements wait for a commit. */
  get uncommitted(): number {
    return this.#committer.group.size;
  }

  /** Returns the function that ends it. */
  listen(listener: GatewayListener): () => void {
    return this.#committer.listen(listener);
  }

  start(): void {
    this.#options.record?.({ at: this.startedAt });
    this.#takeEvents();
    this.#adopt(this.#setup);
    this.commit();
    this.delivery.start();
    this.wake();
  }

  /** Runs what is due, and notices a step of the clock. */
  wake(): void {
    this.#begin();
    this.#end();
  }

  message(source: string, message: Message & Envelope): Receipt {
    const now = this.#begin();
    const { identity, redelivered, acknowledge } = message;
    const { store, record } = this.#options;
    let receipt: Receipt = REDELIVERED;
    if (identity !== undefined && redelivered && store.identities.has(source, identity)) {
      this.intake.discard(source, REDELIVERED.fate, REDELIVERED.reason, REDELIVERED.detail, now);
    } else {
      record?.({ at: now, source, message });
      receipt = this.intake.message(source, message, now);
      // A faulty message is not remembered, so that its sender is told the cause at every try.
      if (identity !== undefined && receipt.fate !== 'rejected') store.identities.add(source, identity);
    }
    if (acknowledge) this.#committer.group.acknowledgements.push(acknowledge);
    this.#end();
    return receipt;
  }

  /** Logs and sends an event that was derived elsewhere, unchanged. Its turn ends with the caller's next `wake`. */
  relay(event: DerivedEvent, evidence?: readonly Quad[]): void {
    this.#output.emit(event, evidence);
  }

  /** Puts an event on its source's stream as it came, in the place of whatever `take` makes of it for the rules. */
  passOn(event: SourceEvent, take: () => void): void {
    const { group, wanted } = this.#committer;
    const before = group.sourceEvents.length;
    take();
    if (wanted.sourceEvents) group.sourceEvents.splice(before, Infinity, event);
    this.#end();
  }

  /** News of a part that the gateway does not hold. */
  notify(notice: Notice & Pick<DerivedEvent, 'source'>): void {
    this.#output.notice(this.#begin(), notice);
    this.#end();
  }

  opened(source: string): void {
    const now = this.#begin();
    this.#options.record?.({ at: now, source, opened: true });
    this.intake.opened(source, now);
    this.#end();
  }

  bytes(source: string, chunk: Buffer): void {
    const now = this.#begin();
    this.#options.record?.({ at: now, source, message: { payload: chunk } });
    this.intake.bytes(source, chunk, now);
    this.#end();
  }

  closed(source: string): void {
    this.intake.closed(source, this.#begin());
    this.#end();
  }

  setSourceUp(source: string, up: boolean, cause?: string): void {
    const now = this.#begin();
    if (!up || this.outages.open.has(source)) this.#options.record?.({ at: now, source, up });
    if (up) this.outages.up(source);
    else this.outages.down(source, cause);
    this.#engine.setSourceUp(source, up, now);
    this.#end();
  }

  /** One tick. `text` is the request as written, for the recording. Answer only once it is `committed`. */
  update(request: readonly Update[], text: string): Outcome {
    const now = this.#begin();
    const outcome = this.#engine.update(request, now);
    this.#options.record?.({ at: now, update: text });
    this.#end();
    return outcome;
  }

  /** Throws a `Problem` and changes nothing if it cannot be applied. Sources are their owner's to change. */
  reload(setup: Setup): ProgramChange {
    const now = this.#begin();
    let change: ProgramChange;
    if (!this.#options.engine && needsNewEngine(this.#setup.config, setup.config)) {
      this.commit();
      const rows = [...this.#engine.snapshot()];
      const stored = (section: string) => rows.filter((row) => row.section === section);
      [this.#engine, change] = this.#startEngine(setup, stored, now);
    } else change = this.#engine.reload(setup.program, now);
    this.#setup = setup;
    this.intake.reconfigure(setup.intake);
    this.delivery.reload(deliverySettings(setup.config));
    this.#adopt(setup);
    this.#end();
    this.commit();
    return change;
  }

  commitSoon(): void {
    this.#schedule.soon();
  }

  /** Starts a commit at once, and resolves after it. */
  committed(): Promise<void> {
    this.#schedule.soon();
    return new Promise((resolve) => this.#committer.group.acknowledgements.push(resolve));
  }

  commit(): void {
    if (this.#stopped) return;
    this.#takeNotices();
    this.#schedule.reset();
    this.#committer.commit(this.time.peek(), [
      this.#engine,
      this.intake,
      this.delivery,
      this.outages,
      this.bookmarks,
      this.streams,
    ]);
    this.delivery.committed();
    this.#takeNotices();
    if (this.store.dirty) this.#commitLater();
  }

  /** Give it no more input once this is called. */
  async stop(): Promise<void> {
    const now = this.#begin();
    this.#options.record?.({ at: now, stop: true });
    this.#wakeTimer.stop();
    this.outages.stop();
    this.commit();
    await this.delivery.stop();
    this.store.retryNow();
    this.commit();
    // That commit may have ended a fault of the disk, which is an event to commit in its turn.
    if (this.#committer.group.size > 0) this.commit();
    this.#schedule.reset();
    this.#stopped = true;
  }

  #startEngine({ config, program }: Setup, stored: StateReader, now: number): [RuleEngine, ProgramChange] {
    const given = this.#options.engine;
    if (given) return [given, given.reload(program, now)];
    const { withoutEvidence } = this.#options;
    const seed = this.#options.seed + (this.#engines++ === 0 ? '' : `_${this.#engines}`);
    const engine = new Engine({ ...engineOptions(config, seed), withoutEvidence }, stored);
    const change = engine.start(program, now);
    for (const source of this.outages.open.keys())
      if (Object.hasOwn(config.sources, source)) engine.setSourceUp(source, false, now);
    return [engine, change];
  }

  #adopt({ config }: Setup): void {
    this.store.configure(config);
    this.streams.keepOnly((source) => Object.hasOwn(config.sources, source));
    for (const source of this.outages.open.keys()) {
      // An `http` source cannot be down, so nothing else would end a fault from when it was another kind.
      if (Object.hasOwn(config.sources, source) && !config.sources[source]!.http) continue;
      this.outages.forget(source);
      this.#engine.setSourceUp(source, true, this.time.latest);
    }
  }

  #begin(): number {
    const now = this.time.now();
    this.#advance(now);
    return now;
  }

  #advance(to: number): void {
    this.#engine.advance(to);
    this.#takeEvents();
  }

  #end(): void {
    this.#takeEvents();
    const { size } = this.#committer.group;
    if (size >= LARGE_GROUP) this.#schedule.soon();
    else if (
      size > 0 ||
      this.#engine.dirty ||
      this.intake.dirty ||
      this.store.dirty ||
      this.delivery.dirty ||
      this.bookmarks.dirty ||
      this.streams.dirty
    )
      this.#commitLater();
    this.#wakeTimer.ringBy(this.#engine.nextDue(), this.time.latest);
  }

  #commitLater(): void {
    const { commit } = this.#setup.config;
    this.#schedule.within(this.store.durable ? commit : DISK_RETRY);
  }

  #ingest(event: InputEvent, arrival: number): Outcome {
    const outcome = this.#engine.ingest(event, arrival);
    if (outcome.accepted) this.#output.accepted(event, arrival);
    this.#takeEvents();
    return outcome;
  }

  #takeEvents(): void {
    for (const draft of this.#engine.takeEvents()) this.#output.derived(draft);
  }

  #takeNotices(): void {
    for (const notice of [...this.store.takeNotices(), ...this.delivery.takeNotices()])
      this.#output.notice(this.time.peek(), notice);
  }

  #step(from: number, to: number): void {
    const { log, record } = this.#options;
    record?.({ at: from });
    record?.({ at: to, stepped: true });
    this.#engine.step(from, to);
    this.delivery.step(from, to);
    this.outages.step(to - from);
    this.#wakeTimer.forget();
    this.#schedule.soon();
    const times = { from: new Date(from).toISOString(), to: new Date(to).toISOString() };
    log.warn(
      times,
      `the clock was stepped by ${formatDuration(to - from)}; timers keep the time that they had left`,
    );
  }
}
