/**
 * From derived events to sinks. Routing is synchronous and only stages work in the store; nothing is sent before
 * `committed`. Open alerts are followed from `raised` and `cleared` events, whichever rule made them.
 */
import type { DerivedEvent } from '../model/derived-event.js';
import { isoTime } from '../model/iso-time.js';
import { Problem } from '../model/problem.js';
import type { Reading } from '../model/reading.js';
import type { StateChange, StateRecord } from '../model/state.js';
import type { Notice } from '../store/commit.js';
import { addToPeriod, readingOf, type Period } from './averages.js';
import type { DeliveryContext, DeliverySettings } from './context.js';
import { SinkHealth } from './sink-health.js';
import { keyOf, StoredMap } from '../store/stored-map.js';
import { RunningSink, type SinkRecords, type SinkStatus } from './running-sink.js';
import { SinkRouter, type Mute, type OpenAlert } from './sink-router.js';

export type { DeliveryContext, DeliverySettings, Mute, OpenAlert, SinkStatus };

export interface DeliveryStatus {
  readonly sinks: readonly SinkStatus[];
  readonly alerts: readonly OpenAlert[];
  readonly mutes: readonly Mute[];
}

/** The queue of a sink that is no longer configured is kept this long, in case it was a slip. */
const ORPHAN_LIFE = 7 * 86_400_000;
/** Past this many open periods all are sent early, so that a backlog of old readings cannot fill the memory. */
const MOST_PERIODS = 200_000;

export class Delivery {
  readonly #context: DeliveryContext;
  readonly #sinks = new Map<string, RunningSink>();
  readonly #records: SinkRecords;
  readonly #periods: StoredMap<Period>;
  readonly #router: SinkRouter;
  readonly #ledgers: Pick<StoredMap<unknown>, 'dirty' | 'takeChanges' | 'snapshot'>[];
  readonly #closing = new Set<Promise<void>>();
  #forwarding: RunningSink[] = [];
  #running = false;
  /** No escalation, mute or period is due before this. */
  #due = Infinity;
  #cancelTimer: (() => void) | undefined;

  constructor(context: DeliveryContext, settings: DeliverySettings) {
    const { read } = context.store;
    this.#context = context;
    this.#records = {
      health: new StoredMap('delivery.sinks', read),
      setAside: new StoredMap('delivery.aside', read),
      followed: new StoredMap('delivery.states', read),
      notices: [],
    };
    this.#periods = new StoredMap('delivery.periods', read);
    this.#router = new SinkRouter(this.#sinks, read);
    const { health, setAside, followed } = this.#records;
    this.#ledgers = [health, setAside, followed, this.#periods, this.#router.alerts, this.#router.mutes];
    this.#configure(settings);
  }

  /** Begins to send. SendingSink what was overdue at the start first, so that no relay is told a state that has passed. */
  start(): void {
    this.#running = true;
    this.#runDue(this.#context.now());
    this.#router.alignStates();
    for (const sink of this.#sinks.values()) sink.start();
    this.#wake();
  }

  /** Queues, open alerts and mutes stay. A changed sink is opened afresh. */
  reload(settings: DeliverySettings): void {
    this.#configure(settings);
    if (this.#running) this.start();
  }

  /** Commit once more afterwards, so that what was delivered is not sent again. */
  async stop(): Promise<void> {
    this.#running = false;
    this.#cancelTimer?.();
    await Promise.all([...this.#closing, ...[...this.#sinks.values()].map((sink) => sink.stop())]);
  }

  /** Takes each derived event, in order. */
  route(event: DerivedEvent): void {
    const time = Date.parse(event.time);
    if (this.#due < time) this.#runDue(time - 1);
    this.#expect(this.#router.route(event, time));
  }

  forward(reading: Reading): void {
    if (this.#forwarding.length === 0) return;
    const now = this.#context.now();
    if (this.#due <= now) this.#runDue(now);
    let event: DerivedEvent | undefined;
    for (const sink of this.#forwarding) {
      const { every } = sink.options;
      if (every === undefined) sink.pass((event ??= this.#readingEvent(reading)), now);
      else this.#expect(addToPeriod(this.#periods, sink.name, every, reading, now));
    }
    if (this.#periods.size > MOST_PERIODS) this.#closePeriods(Infinity);
  }

  /** Holds back a rule's events, for one device or all, until `unmute` or for `duration`. */
  mute({ rule, device, duration }: { rule: string; device?: string; duration?: number }): Mute {
    const until = duration === undefined ? undefined : this.#context.now() + duration;
    const mute = { rule, device, until };
    this.#router.mutes.set(keyOf(rule, device), mute);
    this.#expect(until ?? Infinity);
    this.#wake();
    return mute;
  }

  /** Ends the rule's mute for a device, or without one all its mutes. Returns those that it ended. */
  unmute({ rule, device }: { rule: string; device?: string }): Mute[] {
    if (device !== undefined && this.#router.mutes.get(keyOf(rule, undefined)))
      throw new Problem(`"${rule}" is muted for every device; unmute it without --device`);
    const ending = this.#router.mutes
      .values()
      .filter((mute) => mute.rule === rule && (device === undefined || mute.device === device));
    for (const mute of ending) this.#router.endMute(mute, this.#context.now());
    this.#wake();
    return ending;
  }

  /** The wall clock was set. Escalations, mutes and periods keep the time that they had left. */
  step(from: number, to: number): void {
    this.#router.shift(to - from);
    for (const [key, period] of this.#periods.entries())
      this.#periods.set(key, { ...period, due: period.due + to - from });
    this.#reschedule();
  }

  get dirty(): boolean {
    return this.#records.notices.length > 0 || this.#ledgers.some((stored) => stored.dirty);
  }

  /** The sinks' faults, and their ends, since the last call. */
  takeNotices(): Notice[] {
    this.#countDrops();
    return this.#records.notices.splice(0);
  }

  takeChanges(): StateChange[] {
    this.#countDrops();
    return this.#ledgers.flatMap((stored) => stored.takeChanges());
  }

  *snapshot(): Generator<StateRecord> {
    for (const stored of this.#ledgers) yield* stored.snapshot();
  }

  /** Call it after each commit, whether or not that reached the disk. */
  committed(): void {
    this.#countDrops();
    for (const sink of this.#sinks.values()) sink.committed();
    if (this.#records.notices.length > 0) this.#wake();
  }

  status(): DeliveryStatus {
    this.#countDrops();
    return {
      sinks: [...this.#sinks.values()].map((sink) => sink.status()),
      alerts: this.#router.openAlerts(),
      mutes: this.#router.mutes.values(),
    };
  }

  #configure(settings: DeliverySettings): void {
    const configured = (name: string) => Object.hasOwn(settings.sinks, name);
    for (const [name, sink] of this.#sinks) {
      if (configured(name)) continue;
      this.#sinks.delete(name);
      const closing = sink.stop().finally(() => this.#closing.delete(closing));
      this.#closing.add(closing);
    }
    for (const name of Object.keys(settings.sinks)) {
      const sink = this.#sinks.get(name);
      if (sink) sink.configure(settings);
      else this.#sinks.set(name, new RunningSink(name, settings, this.#records, this.#context));
    }
    this.#forwarding = [...this.#sinks.values()].filter(({ options }) => options.readings);

    for (const [name] of this.#records.health.entries())
      if (!configured(name)) new SinkHealth(name, this.#records, this.#context).retire();
    for (const [key, { sink }] of this.#records.followed.entries())
      if (!this.#sinks.get(sink)?.targets) this.#records.followed.delete(key);
    for (const name of this.#context.store.outbox.sinks()) if (!configured(name)) this.#reviewOrphan(name);
    this.#reschedule();
  }

  #reviewOrphan(sink: string): void {
    const { store, log, now } = this.#context;
    const [oldest] = store.outbox.head(sink, 1, 0);
    const fields = { sink, queued: store.outbox.total(sink).count };
    if (!oldest || now() - Date.parse((JSON.parse(oldest.json) as DerivedEvent).time) < ORPHAN_LIFE)
      return log.warn(fields, 'events wait for a sink that is not configured; they are kept for a week');
    store.outbox.remove(sink);
    log.warn(fields, 'dropped the events of a sink that is not configured');
  }

  #countDrops(): void {
    for (const [sink, count] of this.#context.store.outbox.takeDrops())
      this.#sinks.get(sink)?.health.dropped(count);
  }

  #readingEvent({ device, property, value, time, unit }: Reading): DerivedEvent {
    const { newId, gateway, synchronised } = this.#context;
    const clock = synchronised() ? undefined : 'unsynced';
    const when = isoTime(time);
    return { id: newId(), time: when, gateway, kind: 'reading', device, property, value, unit, clock };
  }

  #closePeriods(upTo: number): void {
    const ended = this.#periods.entries().filter(([, { due }]) => due <= upTo);
    ended.sort(([aKey, a], [bKey, b]) => a.last.time - b.last.time || (aKey < bKey ? -1 : 1));
    for (const [key, period] of ended) {
      this.#periods.delete(key);
      const sink = this.#sinks.get(period.sink);
      if (sink?.options.readings) sink.pass(this.#readingEvent(readingOf(period)), period.due);
    }
  }

  #runDue(upTo: number): void {
    this.#router.runDue(upTo);
    this.#closePeriods(upTo);
    this.#reschedule();
    // Forwarded readings wait for the next commit; an escalation or the end of a mute does not.
    if (this.dirty) this.#context.wake(this.#router.alerts.dirty || this.#router.mutes.dirty);
  }

  #reschedule(): void {
    this.#cancelTimer?.();
    this.#due = Infinity;
    this.#expect(
      this.#periods.values().reduce((first, { due }) => Math.min(first, due), this.#router.nextDue()),
    );
  }

  #expect(due: number): void {
    if (due >= this.#due) return;
    this.#due = due;
    this.#cancelTimer?.();
    if (!this.#running) return;
    const { clock, now } = this.#context;
    this.#cancelTimer = clock.after(due - now(), () => this.#runDue(now()));
  }

  #wake(): void {
    if (this.dirty || this.#context.store.dirty) this.#context.wake(true);
  }
}
