import { own } from '../model/json.js';
import { normaliseName } from '../model/reading.js';
import type { TagsOf } from '../sinks/sink.js';
import { isDeepStrictEqual } from 'node:util';
import type { DerivedEvent } from '../model/derived-event.js';
import type { Redact } from '../model/redaction.js';
import type { SinkOptions, SinkTransport } from '../sinks/options.js';
import { openSink, sinkTransport } from '../sinks/sinks.js';
import type { DeliveryContext, DeliverySettings } from './context.js';
import { StateTargets, type Followed } from './state-targets.js';
import {
  SinkHealth,
  type HealthRecords,
  type LastFailure,
  type SetAside,
  type SinkCounts,
} from './sink-health.js';
import { outdatedAmong, type ResendChoice, type ResendReport } from './resend.js';
import type { StoredMap } from '../store/stored-map.js';
import { Heartbeat } from './heartbeat.js';
import { Mirror, type RetainedTopic } from './mirror.js';
import { HOME_ASSISTANT } from '../sinks/formats/home-assistant.js';
import { withoutLinks } from './messages/ack-links.js';
import { Messenger, type MessageBatch, type MessageRecords } from './messages/messenger.js';
import { ReportMail, type ReportMark } from './messages/report-mail.js';
import { reportOf, type TestReport } from './messages/test-message.js';
import type { DetailedEvent } from '../sinks/messages/message.js';
import { sendsMessages } from '../sinks/messages/style.js';
import type { FormerSink } from './old-targets.js';
import { Queue } from './queue.js';
import { Schedule } from '../sinks/schedule.js';
import { concernOf, selectionOf } from '../sinks/selection.js';
import { Sender, type OutgoingBatch, type SenderContext } from './sender.js';

export interface SinkStatus extends SinkCounts {
  readonly name: string;
  readonly transport: SinkTransport;
  /** False from a failed try until the next that succeeds, or until nothing is left to send. */
  readonly up: boolean;
  readonly error: string | undefined;
  readonly lastFailure: LastFailure | undefined;
  /** How the other side makes the sink do less than it was asked to. */
  readonly limited: string | undefined;
  readonly queued: number;
  readonly bytes: number;
  /** How many events are kept for `resend`. */
  readonly aside: number;
  /** The newest of those. */
  readonly setAside: readonly SetAside[];
}

export interface SinkRecords extends HealthRecords, MessageRecords {
  readonly followed: StoredMap<Followed>;
  readonly retained: StoredMap<RetainedTopic>;
  readonly reports: StoredMap<ReportMark>;
  readonly sinks: ReadonlyMap<string, RunningSink>;
}

/** An error's text is cut to this length after it is redacted, since half of a secret would not be recognised. */
const LONGEST_CAUSE = 300;
/** How long a stop waits for `states.stopped` to be delivered. It is long enough for one more try. */
export const STOPPED_WAIT = 3000;

/** An escalation waits this long for the message to an earlier sink that it has hurried. */
const HEAD_START = 2000;

/** One configured sink: what it takes, what waits for it, and its sender. It lasts through reloads. */
export class RunningSink {
  readonly name: string;
  readonly health: SinkHealth;
  options!: SinkOptions;
  /** By its `rules` and `kinds`. */
  takes!: (event: DerivedEvent) => boolean;
  /** By its `severity` and `devices`. */
  caresFor!: (event: DerivedEvent) => boolean;
  schedule!: Schedule;
  targets: StateTargets | undefined;
  mirror: Mirror | undefined;
  readonly #context: DeliveryContext;
  readonly #records: SinkRecords;
  readonly #queue: Queue;
  readonly #sender: Sender;
  readonly #heartbeat: Heartbeat;
  /** Only a sink that puts events into words has one. */
  #messenger: Messenger | undefined;
  #report: ReportMail | undefined;
  #settings!: DeliverySettings;
  #started = false;
  #outdated = false;
  #limited: string | undefined;
  /** The count of drops as of the last commit. A commit that fails takes its drops back, and a counter must not fall. */
  #dropped: number;
  #cancelResend: (() => void) | undefined;
  #cancelHeadStart: (() => void) | undefined;
  #whenAllSent: (() => void) | undefined;

  constructor(name: string, settings: DeliverySettings, records: SinkRecords, context: DeliveryContext) {
    this.name = name;
    this.health = new SinkHealth(name, records, context);
    this.#dropped = this.health.record.dropped;
    this.#context = context;
    this.#records = records;
    this.#queue = new Queue(name, context);
    this.#sender = new Sender(this.#senderContext(), context.clock, context.random ?? Math.random);
    this.#heartbeat = new Heartbeat(context, () => this.#sender.retry());
    this.configure(settings);
  }

  configure(settings: DeliverySettings): void {
    const options = settings.sinks[this.name]!;
    const changed = !isDeepStrictEqual(options, this.options);
    this.#settings = settings;
    this.options = options;
    const tags: TagsOf = (device, origin) => this.#tags(device, origin);
    this.takes = selectionOf(this.name, options, tags);
    this.caresFor = concernOf(options, tags);
    this.schedule = new Schedule(options, settings.place);
    this.targets =
      options.states &&
      new StateTargets(this.name, options, settings.tags, this.#records.followed, this.#context);
    if (changed) {
      this.#messenger?.stop();
      this.#messenger = sendsMessages(options) ? this.#newMessenger(options) : undefined;
      this.#report?.stop();
      this.#report = options.report && this.#newReport(options);
      const { retained, alerts } = this.#records;
      this.mirror?.stop();
      this.mirror =
        options.format === HOME_ASSISTANT
          ? new Mirror(this, retained, alerts, this.#context, () => this.#sender.nudge())
          : undefined;
    }
    const dropped = options.states || this.mirror ? this.#context.store.outbox.clear(this.name) : 0;
    if (dropped > 0) this.health.replacedByStates(dropped);
    this.#outdated ||= changed && this.#started;
  }

  /** Begins to send, or takes up changed settings. */
  start(): void {
    this.#started = true;
    this.#resendLater();
    if (this.#outdated) this.#sender.reopen();
    else this.#sender.nudge();
    this.#outdated = false;
    this.#heartbeat.every(this.options.heartbeat);
    this.#report?.start();
  }

  /** Queues an event for a sink without `states`. `since` is the engine time from which `expire` counts. */
  pass(event: DerivedEvent, since: number): void {
    if (this.mirror) return;
    this.#queue.add(
      this.#messenger?.detailed(event) ?? event,
      this.options.expire === undefined ? undefined : since,
    );
  }

  /** The ids of the alarms and faults that wait in its queue. */
  queuedAlarms(): Set<string> {
    const ids = new Set<string>();
    this.#queue.scan(this.options.expire, ({ id, kind }) => {
      if (kind === 'raised' || kind === 'fault') ids.add(id);
    });
    return ids;
  }

  committed(): void {
    this.#dropped = this.health.record.dropped;
    this.targets?.committed();
    this.mirror?.committed();
    this.health.checkRoom();
    if (this.#started) this.#sender.nudge();
  }

  /** What is needed to reach its present targets once a reload has changed or removed it. */
  former(): FormerSink | undefined {
    if (!this.targets) return undefined;
    const [{ name, options }, settings] = [this, this.#settings];
    const gaveUp = (count: number, cause: string) => {
      this.health.stranded(count, shownWith(settings.redact, cause));
      this.#wake(true);
    };
    return { name, options, settings, shown: this.targets.shown(), answered: this.#sender.answered, gaveUp };
  }

  /** Sends each target its present state again. */
  sendStates(): void {
    this.targets?.sendAgain();
    this.#sender.nudge();
  }

  /** Sends `states.stopped` to each target, and no other state from then on. It gives up on a sink that is down. */
  async sendStopped(): Promise<void> {
    const { targets } = this;
    if (!this.#started || !targets || this.options.states?.stopped === undefined) return;
    targets.stop();
    if (targets.waiting === 0) return;
    let cancelWait!: () => void;
    await new Promise<void>((resolve) => {
      this.#whenAllSent = resolve;
      cancelWait = this.#context.clock.after(STOPPED_WAIT, resolve);
      this.#sender.retry();
    });
    cancelWait();
    if (targets.waiting > 0)
      this.#context.log.warn(
        { sink: this.name },
        'the `stopped` state could not be sent; the target may stay as it was',
      );
  }

  /** Queues what is set aside, a part at a time. The caller must commit after each part. */
  *resend(choice: ResendChoice): Generator<void, ResendReport> {
    const report = yield* this.#queue.resend((events) => {
      const stays =
        choice === 'current'
          ? outdatedAmong(events, this.options, this.#tags.bind(this), this.#takenNewestFirst())
          : () => false;
      const leaving = new Set(events.filter((event) => !stays(event)).map(({ id }) => id));
      this.health.unlist(({ id }) => leaving.has(id));
      return ({ id }) => (!leaving.has(id) ? 'outdated' : choice === 'discard' ? 'discarded' : 'queued');
    });
    // A state is listed but not kept, since only the present one is ever sent.
    if (report.outdated === 0) this.health.unlist(() => true);
    if (choice !== 'discard') {
      this.targets?.sendAgain();
      this.#sender.retry();
    }
    return report;
  }

  /** Sends the event of `retegate notify`. What `states` switches is then sent its true state again. */
  async test(event: DerivedEvent): Promise<TestReport> {
    const report = await reportOf(this.#sender.sendOnce(event), (text) =>
      shownWith(this.#settings.redact, text),
    );
    this.sendStates();
    this.#wake(false);
    return report;
  }

  stop(): Promise<void> {
    this.#cancelResend?.();
    this.#cancelHeadStart?.();
    this.#messenger?.stop();
    this.#heartbeat.every(undefined);
    this.#report?.stop();
    this.mirror?.stop();
    this.health.stop();
    return this.#sender.stop();
  }

  status(): SinkStatus {
    const { outbox } = this.#context.store;
    const { count, bytes } = outbox.total(this.name);
    const { record, error, lastFailure, setAside } = this.health;
    const { delivered, expired, refused } = record;
    return {
      name: this.name,
      transport: sinkTransport(this.options),
      up: error === undefined,
      error,
      lastFailure,
      limited: record.recipients ? `cannot reach ${record.recipients}` : this.#limited,
      queued: (this.targets ?? this.mirror)?.waiting ?? count,
      bytes,
      delivered,
      dropped: this.#dropped,
      expired,
      refused,
      aside: outbox.total(this.name, 'aside').count,
      setAside,
    };
  }

  #senderContext(): SenderContext {
    const { gateway, now, transports, openSink: open = openSink } = this.#context;
    // An answer may come after a reload, and quotes the secrets that the sink was opened with.
    let redact: Redact;
    const shown = (text: string) => shownWith(redact, text);
    return {
      open: async () => {
        ({ redact } = this.#settings);
        this.#limited = undefined;
        const messenger = this.#messenger;
        const sink = await open(this.options, {
          name: this.name,
          gateway,
          now,
          transports,
          tags: (device, origin) => this.#tags(device, origin),
          zone: () => this.#settings.place.zone,
          refusedFor: (recipients) => this.health.refusedFor(recipients && shown(recipients)),
          limited: (note) => {
            if (note && note !== this.#limited) this.#context.log.warn({ sink: this.name }, `sink ${note}`);
            this.#limited = note;
          },
          connected: () => {
            (this.targets ?? this.mirror)?.sendAgain();
            this.#sender.retry();
          },
        });
        return messenger?.around(sink) ?? sink;
      },
      next: (count, sent) => this.#next(count, sent),
      after: (position) => this.#queue.after(position, this.options.expire),
      limits: () => this.#settings.limits,
      delivered: (count) => {
        this.health.delivered(count);
        this.health.checkRoom();
        // A receiver of batches drops repeats by their ids. A phone or a lamp cannot, so commit its delivery at once.
        this.#wake((this.options.body ?? this.#messenger) !== undefined && !this.options.readings);
      },
      setAside: (event, reason) => {
        this.#messenger?.failed();
        this.health.refused(event, shown(reason), !this.targets && !this.mirror);
        this.#wake(false);
      },
      failed: (cause, refused) => {
        this.#messenger?.failed();
        // The other side may have been reset, and lost the states that it was sent before.
        if (!refused) (this.targets ?? this.mirror)?.sendAgain();
        this.health.failed(shown(cause), this.#settings.limits.sink_outage, refused);
        this.#wake(false);
      },
    };
  }

  #next(count: number, sent: ReadonlySet<number>): OutgoingBatch | undefined {
    if (this.targets?.waiting === 0) this.#whenAllSent?.();
    if (this.targets) return this.targets.next();
    if (this.mirror) return this.mirror.next(count);
    const beat = this.#heartbeat.postponed ? undefined : this.#heartbeat.next();
    if (beat) return beat;
    const batch = this.#head(count, sent);
    const { store } = this.#context;
    const report = this.#report?.next();
    if (this.options.heartbeat === undefined && !report && store.outbox.total(this.name).count === 0)
      this.health.idle();
    // A commit is needed if events have expired, or if the read met a damaged database.
    if (store.dirty || this.#records.notices.length > 0) this.#wake(false);
    const next = this.#messenger ? this.#messenger.next(batch) : batch;
    return (next && !this.#waitsForEarlier(next) ? next : undefined) ?? report ?? this.#heartbeat.next();
  }

  /** The beginning of the queue, once what has expired or become needless is out of the way. */
  #head(count: number, sent: ReadonlySet<number>): OutgoingBatch | undefined {
    const { batch_size } = this.#settings.limits;
    for (;;) {
      const batch = this.#queue.next(count, batch_size, this.options.expire, sent, (event) =>
        this.health.expired(event),
      );
      if (!batch || !this.#messenger?.isNeedless(batch.events[0]!)) return batch;
      batch.settle();
      this.#messenger.dropped(batch.events[0]!);
    }
  }

  /** An escalation must not overtake a sink with a shorter `after` whose `group` still holds the alarm, so that one sends now. */
  #waitsForEarlier(batch: MessageBatch): boolean {
    const { after = 0 } = this.options;
    if (after === 0) return false;
    if (this.#cancelHeadStart) return true;
    const alarms = (batch.about ?? batch.events).filter(
      ({ kind }) => kind === 'raised' || kind === 'reminder',
    );
    if (alarms.length === 0) return false;
    const ids = new Set(alarms.map(({ id, details }: DetailedEvent) => details?.episode ?? id));
    const released = [...this.#records.sinks.values()].filter(
      (other) => (other.options.after ?? 0) < after && other.#messenger?.release(ids),
    );
    if (released.length === 0) return false;
    this.#cancelHeadStart = this.#context.clock.after(HEAD_START, () => {
      this.#cancelHeadStart = undefined;
      this.#sender.nudge();
    });
    return true;
  }

  #newMessenger(options: SinkOptions): Messenger {
    const sink = {
      name: this.name,
      options,
      queue: this.#queue,
      tags: (device: string, origin: string) => this.#tags(device, origin),
      zone: () => this.#settings.place.zone,
      nudge: () => this.#sender.nudge(),
    };
    return new Messenger(sink, this.#records, this.#context);
  }

  #newReport(options: SinkOptions): ReportMail {
    const sink = {
      name: this.name,
      options,
      zone: () => this.#settings.place.zone,
      send: () => this.#sender.nudge(),
    };
    return new ReportMail(sink, this.#records.reports, this.#context);
  }

  *#takenNewestFirst(): Generator<DerivedEvent> {
    for (const event of this.#context.store.eventsNewestFirst()) if (this.takes(event)) yield event;
  }

  #wake(urgent: boolean): void {
    this.#context.wake(urgent || this.#records.notices.length > 0);
  }

  #resendLater(): void {
    this.#cancelResend?.();
    if (this.options.resend === undefined) return;
    this.#cancelResend = this.#context.clock.after(this.options.resend, () => {
      this.#resendLater();
      this.sendStates();
    });
  }

  /** A sink with `states` goes by the files alone, so that a relay's address cannot change while it is switched on. */
  #tags(device: string, origin: string) {
    const { gateway, presentTags } = this.#context;
    const inFiles = this.#settings.tags(device, origin);
    return this.targets || origin !== gateway ? inFiles : withValues(inFiles, presentTags(device));
  }
}

const shownWith = (redact: Redact, text: string) =>
  withoutLinks(redact(text)).replace(/\s+/g, ' ').slice(0, LONGEST_CAUSE).trim();

/** A template may name a tag as the file writes it, while the present tags have normalised names. */
function withValues(inFiles: ReturnType<TagsOf> = {}, present: ReturnType<TagsOf> = {}) {
  const written = Object.entries(inFiles).map(
    ([tag, value]) => [tag, own(present, normaliseName(tag)) ?? value] as const,
  );
  return { ...present, ...Object.fromEntries(written) };
}
