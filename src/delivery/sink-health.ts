import { GATEWAY_RULE, type DerivedEvent } from '../model/derived-event.js';
import { formatDuration } from '../model/duration.js';
import type { Notice } from '../store/commit.js';
import type { DeliveryContext } from './context.js';
import type { StoredMap } from '../store/stored-map.js';

export interface SetAside {
  readonly event: DerivedEvent;
  readonly reason: string;
}

/** What is remembered of a sink across restarts. */
export interface SinkCounts {
  readonly delivered: number;
  /** Events that were dropped because the queue was full. */
  readonly dropped: number;
  readonly expired: number;
  readonly refused: number;
}

export interface HealthRecord extends SinkCounts {
  /** Whether each of a sink's two faults is open. */
  readonly full: boolean;
  readonly down: boolean;
}

const SET_ASIDE_KEPT = 20;
const LOG_INTERVAL = 60_000;
const REFUSAL_FAULT_INTERVAL = 3_600_000;
/** The fault of a full queue is cleared below this share of its cap. */
const CLEAR_FULL_BELOW = 0.5;

const INITIAL_RECORD: HealthRecord = {
  delivered: 0,
  dropped: 0,
  expired: 0,
  refused: 0,
  full: false,
  down: false,
};

export interface HealthRecords {
  readonly health: StoredMap<HealthRecord>;
  readonly setAside: StoredMap<SetAside[]>;
  readonly notices: Notice[];
}

/** One sink's counts, log lines and faults. */
export class SinkHealth {
  readonly #sink: string;
  readonly #records: HealthRecords;
  readonly #context: DeliveryContext;
  readonly #lastSaid = new Map<string, number>();
  #outage: { readonly since: number; cause: string } | undefined;

  constructor(sink: string, records: HealthRecords, context: DeliveryContext) {
    this.#sink = sink;
    this.#records = records;
    this.#context = context;
  }

  get record(): HealthRecord {
    return this.#records.health.get(this.#sink) ?? INITIAL_RECORD;
  }

  /** The newest events that were set aside, oldest first. */
  get setAside(): readonly SetAside[] {
    return this.#records.setAside.get(this.#sink) ?? [];
  }

  /** Why the last try failed, if it did. */
  get error(): string | undefined {
    return this.#outage?.cause;
  }

  delivered(count: number): void {
    this.#count('delivered', count);
    if (this.#outage) this.#context.log.info({ sink: this.#sink }, 'sink is delivering again');
    this.#outage = undefined;
    this.#end('down', 'is delivering again');
  }

  failed(cause: string, faultAfter: number): void {
    const now = this.#context.clock.monotonic();
    const outage = (this.#outage ??= { since: now, cause });
    outage.cause = cause;
    this.#warn('sink failed; its events wait and are tried again', { cause });
    if (now - outage.since >= faultAfter)
      this.#begin(
        'down',
        `has failed for ${formatDuration(faultAfter)} (${cause}); its events wait in the outbox`,
      );
  }

  refused(event: DerivedEvent, reason: string): void {
    this.#count('refused', 1);
    this.#records.setAside.set(this.#sink, [...this.setAside, { event, reason }].slice(-SET_ASIDE_KEPT));
    this.#warn('an event is set aside', { event: event.id, reason });
    if (this.#atMostEvery(REFUSAL_FAULT_INTERVAL, 'refusal'))
      this.#notify('fault', `cannot take event ${event.id}, which is set aside: ${reason}`);
  }

  expired(event: DerivedEvent): void {
    this.#count('expired', 1);
    this.#warn('an event expired before it could be sent', { event: event.id });
  }

  dropped(count: number): void {
    this.#count('dropped', count);
    if (count <= 0) return;
    const limit = this.#context.store.durable ? 'outbox' : 'unsaved';
    this.#begin('full', `has a full outbox (limits.${limit}) and drops the oldest, readings first`);
  }

  checkRoom(): void {
    const { store } = this.#context;
    if (this.record.full && store.durable && store.outbox.fullness(this.#sink) < CLEAR_FULL_BELOW)
      this.#end('full', `has room in its outbox again; it has dropped ${this.record.dropped} in all`);
  }

  /** Ends the faults of a sink that is no longer configured. */
  retire(): void {
    for (const fault of ['full', 'down'] as const) this.#end(fault, 'was removed');
    this.#records.health.delete(this.#sink);
    this.#records.setAside.delete(this.#sink);
  }

  /** Reports that the queue of a removed sink has been dropped, because its time is up. */
  abandoned(queued: number): void {
    this.#notify('fault', `was removed a week ago, so the events that waited for it (${queued}) are dropped`);
  }

  #count(what: keyof SinkCounts, more: number): void {
    this.#records.health.set(this.#sink, { ...this.record, [what]: this.record[what] + more });
  }

  #begin(fault: 'full' | 'down', text: string): void {
    if (this.record[fault]) return;
    this.#records.health.set(this.#sink, { ...this.record, [fault]: true });
    this.#notify('fault', text);
  }

  #end(fault: 'full' | 'down', text: string): void {
    if (!this.record[fault]) return;
    this.#records.health.set(this.#sink, { ...this.record, [fault]: false });
    this.#notify('cleared', text);
  }

  #notify(kind: Notice['kind'], text: string): void {
    const sink = this.#sink;
    const message = `sink "${sink}" ${text}`;
    this.#records.notices.push({ rule: GATEWAY_RULE, kind, message, severity: 'warning', values: { sink } });
  }

  #warn(message: string, fields: object): void {
    if (this.#atMostEvery(LOG_INTERVAL, message))
      this.#context.log.warn({ sink: this.#sink, ...fields }, message);
  }

  #atMostEvery(interval: number, topic: string): boolean {
    const now = this.#context.clock.monotonic();
    if (now - (this.#lastSaid.get(topic) ?? -Infinity) < interval) return false;
    this.#lastSaid.set(topic, now);
    return true;
  }
}
