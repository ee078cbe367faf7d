/**
 * Turns one sink's queue into few messages. Events that wait for a group stay in the outbox until a message that tells
 * of them has been taken, so a crash can repeat a message but not lose one.
 */
import { GATEWAY_RULE, type DerivedEvent } from '../../model/derived-event.js';
import { isoTime } from '../../model/iso-time.js';
import type { Rest, Tally } from '../../sinks/messages/digest.js';
import { MESSAGE, type DetailedEvent, type MessageEvent } from '../../sinks/messages/message.js';
import { groupOf } from '../../sinks/messages/style.js';
import { sentenceOf } from '../../sinks/messages/wording.js';
import type { SinkOptions } from '../../sinks/options.js';
import { PartlyTaken, Refusal, type Sink, type SinkContext } from '../../sinks/sink.js';
import type { StoredMap } from '../../store/stored-map.js';
import type { DeliveryContext } from '../context.js';
import { isOfEpisode, isRaisedBy, type OpenAlerts } from '../open-alerts.js';
import type { Queue } from '../queue.js';
import type { OutgoingBatch } from '../sender.js';
import type { AckLinks } from './ack-links.js';
import { Backlog } from './backlog.js';
import { Composer } from './composer.js';
import { criticalAlertOf, CriticalAlerts } from './critical-alerts.js';
import { DeferredMails, type DeferredMail } from './deferred-mails.js';
import { ShownMessages, type ShownMessage } from './shown-messages.js';

const NO_REST: Rest = { count: 0, tallies: [], events: [] };

/** What the messengers of all sinks share. */
export interface MessageRecords {
  readonly alerts: OpenAlerts;
  readonly links: AckLinks;
  readonly shown: StoredMap<ShownMessage>;
  readonly deferred: StoredMap<DeferredMail>;
}

/** What a messenger needs of its own sink. */
export interface MessengerSink extends Pick<SinkContext, 'name' | 'tags' | 'zone'> {
  readonly queue: Queue;
  readonly options: SinkOptions;
  /** Called when events that were held back may be sent. */
  readonly nudge: () => void;
}

/** What a batch holds in the place of an event, for more work on a message that has been sent. */
interface FollowUp extends MessageEvent {
  /** The message with this id is to be withdrawn. */
  readonly withdrawal?: true;
  /** This mail is to be tried again. */
  readonly deferred?: DeferredMail;
}

export interface MessageBatch extends OutgoingBatch {
  /** The open events that a group's message tells of. */
  readonly about?: readonly DetailedEvent[];
}

export class Messenger {
  readonly #sink: MessengerSink;
  readonly #records: MessageRecords;
  readonly #context: DeliveryContext;
  readonly #shown: ShownMessages;
  readonly #deferred: DeferredMails;
  readonly #critical: CriticalAlerts;
  /** Set while events wait for the end of `group`. */
  #cancelHold: (() => void) | undefined;
  /** After an outage, what is open goes first and the summary follows at once. */
  #catchingUp: 'open' | 'summary' | undefined;
  /** Whether a group was refused, so that events go singly until it is known which is at fault. */
  #split = false;
  #stopped = false;

  constructor(sink: MessengerSink, records: MessageRecords, context: DeliveryContext) {
    this.#sink = sink;
    this.#records = records;
    this.#context = context;
    this.#shown = new ShownMessages(sink.name, records.shown);
    this.#deferred = new DeferredMails(sink.name, records.deferred, context, sink.nudge);
    this.#critical = new CriticalAlerts(context.clock, groupOf(sink.options) ?? 0);
    if (this.#queued > 0) this.#catchingUp = 'open';
  }

  /** Takes each event that is about to be queued, and adds what its message will need. */
  detailed(event: DerivedEvent): DetailedEvent {
    this.#critical.queued(event);
    const episode = event.kind === 'reminder' ? this.#records.alerts.of(event)?.raised.id : undefined;
    return { ...event, details: { ...this.#context.detailsOf(event), episode } };
  }

  /** Makes a sink that words each event before it hands it to `sink`. */
  around(sink: Sink): Sink {
    return {
      batches: false,
      close: () => sink.close(),
      send: async (events, signal, reached) => {
        const event: FollowUp = events[0]!;
        if (event.withdrawal) return sink.withdraw?.(event.id, signal);
        if (event.deferred) return this.#sendAgain(sink, event.deferred, signal);
        if (event[MESSAGE]) return this.#send(sink, event, signal, reached);
        const [told, open] = [this.#composer().one(event), this.#isOpen(event) ? [event] : []];
        const answer = await this.#send(sink, told, signal, reached);
        if (event.kind !== 'heartbeat' && event.kind !== 'test')
          this.#sent(told, open, [criticalAlertOf(event)]);
        return answer;
      },
    };
  }

  /** What to send in the place of `head`, which is the first event in the queue. */
  next(head: OutgoingBatch | undefined): MessageBatch | undefined {
    if (this.#queued === 0) {
      this.#catchingUp = undefined;
      this.#critical.emptied();
    }
    if (!head) return this.#followUp();
    if (!groupOf(this.#sink.options) || this.#split) return head;
    if (this.#cancelHold && !this.#catchingUp && !this.#critical.anyUntold) return this.#followUp();
    return this.#queued === 1 ? head : this.#group(head);
  }

  /** Ends the wait for `group` if one of these events is held by it, and says whether it did. */
  release(ids: ReadonlySet<string>): boolean {
    if (!this.#cancelHold) return false;
    let holds = false;
    this.#sink.queue.scan(this.#sink.options.expire, ({ id }) => (holds ||= ids.has(id)));
    if (!holds) return false;
    this.#cancelHold();
    this.#endHold();
    return true;
  }

  /** Whether the event is an escalation that has been acknowledged while it waited. Such an event is not sent. */
  isNeedless(event: DetailedEvent): boolean {
    const isAlarm = event.kind === 'raised' || event.kind === 'reminder';
    return !!this.#sink.options.after && isAlarm && this.#episodeOf(event)?.acknowledged !== undefined;
  }

  /** Call it when a needless event leaves the queue. A sink that was never told of an alert is not sent its end. */
  dropped(event: DetailedEvent): void {
    const episode = this.#episodeOf(event);
    if (episode?.raised.id !== event.id || episode.replaced) return;
    this.#records.alerts.change(episode, {
      reached: episode.reached.filter((name) => name !== this.#sink.name),
    });
  }

  /** Call it when a try has failed, or an event has been set aside. */
  failed(): void {
    this.#catchingUp = 'open';
    this.#split = false;
  }

  stop(): void {
    this.#stopped = true;
    this.#cancelHold?.();
    this.#deferred.stop();
  }

  get #queued(): number {
    return this.#context.store.outbox.total(this.#sink.name).count;
  }

  #group({ timeLeft }: OutgoingBatch): MessageBatch {
    const backlog = new Backlog();
    const critical = new Set<string | undefined>();
    const needless: DetailedEvent[] = [];
    const { count, settle } = this.#sink.queue.scan(this.#sink.options.expire, (event) => {
      if (this.isNeedless(event)) return void needless.push(event);
      critical.add(criticalAlertOf(event));
      backlog.add(event, this.#isOpen(event));
    });
    const { open, rest } = backlog;
    const shown = this.#catchingUp && rest.count > 0 ? this.#shown.eventIds() : undefined;
    const untold = open.filter(({ latest }) => !shown?.has(latest.id));

    const batch = (tallies: readonly Tally[], others: Rest, taken: () => void) => {
      const told = this.#composer().several(tallies, others);
      const about = tallies.map(({ latest }) => latest);
      return {
        events: [told],
        about,
        timeLeft,
        settle: () => {
          this.#sent(told, about, critical);
          taken();
        },
        split: () => {
          this.#catchingUp ??= 'summary';
          this.#split = true;
        },
      };
    };
    // Only the queue's beginning can be removed, so the open events stay in it until the summary is taken.
    if (this.#catchingUp === 'open' && untold.length > 0 && rest.count > 0)
      return { ...batch(untold, NO_REST, () => (this.#catchingUp = 'summary')), count: 0 };
    const taken = () => {
      this.#catchingUp = undefined;
      for (const event of needless) this.dropped(event);
      settle();
    };
    return { ...batch(untold, rest, taken), count: count - needless.length };
  }

  async #send(sink: Sink, told: MessageEvent, signal: AbortSignal, reached?: () => void) {
    try {
      return await sink.send([told], signal, reached);
    } catch (error) {
      if (!(error instanceof PartlyTaken)) throw error;
      // A late heartbeat would say nothing of the present.
      if (told.kind !== 'heartbeat')
        for (const recipient of error.recipients) this.#deferred.add(told, recipient);
    }
  }

  /** A failure is not passed on, since the sink's back-off would hold up new alarms. The recipient's fault is open already. */
  async #sendAgain(sink: Sink, mail: DeferredMail, signal: AbortSignal): Promise<void> {
    const told: MessageEvent = { ...mail.event, [MESSAGE]: { ...mail.message, onlyTo: mail.recipient } };
    try {
      await sink.send([told], signal);
    } catch (error) {
      if (!(error instanceof Refusal)) return this.#deferred.wait(mail.recipient);
    }
    this.#deferred.forget(mail);
  }

  #sent(told: MessageEvent, open: readonly DetailedEvent[], critical: Iterable<string | undefined>): void {
    this.#split = false;
    const options = this.#sink.options;
    const group = groupOf(options);
    if (group || options.ntfy !== undefined) this.#shown.add(told.id, open);
    if (options.ntfy === undefined) for (const id of this.#outdated()) this.#shown.forget(id);
    if (!group || this.#stopped) return;
    this.#cancelHold?.();
    this.#critical.told(critical);
    this.#cancelHold = this.#context.clock.after(group, () => this.#endHold());
  }

  #endHold(): void {
    this.#cancelHold = undefined;
    this.#sink.nudge();
  }

  /** A follow-up brings no news to those who have had the message, so it does not wait for a group. */
  #followUp(): OutgoingBatch | undefined {
    const deferred = this.#deferred.due(this.#sink.options.expire);
    if (!deferred) return this.#withdrawal();
    const event: FollowUp = { ...deferred.event, deferred };
    return { events: [event], count: 0, timeLeft: Infinity, settle: () => undefined };
  }

  #withdrawal(): OutgoingBatch | undefined {
    const [id] = this.#sink.options.ntfy === undefined ? [] : this.#outdated();
    if (id === undefined) return undefined;
    const { gateway, now } = this.#context;
    const event: FollowUp = { id, time: isoTime(now()), gateway, kind: 'withdrawn', withdrawal: true };
    return { events: [event], count: 0, timeLeft: Infinity, settle: () => this.#shown.forget(id) };
  }

  #outdated(): string[] {
    return this.#shown.outdated((event) => this.#isOpen(event));
  }

  /** The open episode that the event raises or recalls. */
  #episodeOf(event: DetailedEvent) {
    const episode = isOfEpisode(event) ? this.#records.alerts.of(event) : undefined;
    return episode && isRaisedBy(episode, event.details?.episode ?? event.id) ? episode : undefined;
  }

  #isOpen(event: DetailedEvent): boolean {
    const { rule, kind, source, gateway } = event;
    if (rule !== GATEWAY_RULE || source === undefined) return this.#episodeOf(event) !== undefined;
    return (
      kind === 'fault' && gateway === this.#context.gateway && this.#context.isDown(source, event.device)
    );
  }

  #composer(): Composer {
    const { name: sink, tags, zone, options } = this.#sink;
    const { alerts, links } = this.#records;
    return new Composer(options, {
      ...{ gateway: this.#context.gateway, now: this.#context.now, tags, zone },
      sequelOf: (event) => {
        if (['raised', 'reminder'].includes(event.kind) && !alerts.of(event)) return 'It has cleared since.';
        const acknowledged = this.#episodeOf(event)?.acknowledged;
        return acknowledged && sentenceOf(acknowledged, zone());
      },
      isAcknowledged: (event) => {
        const open = this.#episodeOf(event);
        if (open || !options.after || !['raised', 'reminder'].includes(event.kind))
          return !!open?.acknowledged;
        // An episode that has ended is kept only until somebody acknowledges it.
        return !alerts.withId(event.details?.episode ?? event.id);
      },
      linkOf: (event) => {
        const episode = this.#episodeOf(event);
        return episode && !episode.acknowledged
          ? links.urlOf({ sink, episode: episode.raised.id })
          : undefined;
      },
    });
  }
}
