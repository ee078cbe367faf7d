/**
 * One sink's daily, weekly or monthly report. Only the beginning of the first period that has not been sent is stored.
 * The report is made from the history when it is due, so a stop or an outage of any length delays it and loses nothing.
 */
import { hash } from 'node:crypto';
import { GATEWAY_RULE } from '../../model/derived-event.js';
import { isoTime } from '../../model/iso-time.js';
import { dateOf, periodName, startOf, type CalendarUnit } from '../../rdf/calendar.js';
import { MESSAGE, type MailedReport, type MessageEvent } from '../../sinks/messages/message.js';
import type { SinkOptions } from '../../sinks/options.js';
import type { StoredMap } from '../../store/stored-map.js';
import type { DeliveryContext } from '../context.js';
import { causeOf, type OutgoingBatch } from '../sender.js';
import { titleFrom } from './composer.js';

export interface ReportMark {
  /** All before this has been reported. */
  readonly from: number;
  /** It was set by a clock that could not be trusted, and nothing has been sent since. */
  readonly unsure?: true;
}

interface ReportingSink {
  readonly name: string;
  readonly options: SinkOptions;
  readonly zone: () => string;
  /** Called when a report is ready, and must lead to a call of `next`. */
  readonly send: () => void;
}

const UNITS: Record<NonNullable<SinkOptions['report']>, CalendarUnit> = {
  daily: 'day',
  weekly: 'week',
  monthly: 'month',
};

/** After a period's end or a start, this is left for readings that are on their way. */
const SETTLING = 3000;
/** The clock may be set, or the zone changed, so no wait is longer than this. */
const LOOK_AGAIN = 60_000;
const TRIES = 3;
/** If more periods than this are owed, the oldest share one report. */
const MOST_OWED = 31;

export class ReportMail {
  readonly #sink: ReportingSink;
  readonly #marks: StoredMap<ReportMark>;
  readonly #context: DeliveryContext;
  readonly #stopping = new AbortController();
  #ready: { from: number; until: number; report: MailedReport } | undefined;
  #failures = 0;
  #cancelWait: (() => void) | undefined;

  /** A sink that is new to reports begins with the period that is under way. */
  constructor(sink: ReportingSink, marks: StoredMap<ReportMark>, context: DeliveryContext) {
    this.#sink = sink;
    this.#marks = marks;
    this.#context = context;
    if (!marks.get(sink.name)) this.#beginNow();
  }

  start(): void {
    if (!this.#cancelWait) this.#lookAfter(SETTLING);
  }

  stop(): void {
    this.#stopping.abort();
    this.#cancelWait?.();
  }

  next(): OutgoingBatch | undefined {
    if (!this.#ready) return undefined;
    const ready = this.#ready;
    const { from, until, report } = ready;
    const { name, zone } = this.#sink;
    const { gateway } = this.#context;
    const title = titleFrom(gateway, `Report for ${periodName(from, until, zone())}`);
    const event: MessageEvent = {
      id: `report-${hash('sha256', [gateway, from, until].join(), 'hex').slice(0, 16)}`,
      time: isoTime(until),
      gateway,
      rule: GATEWAY_RULE,
      kind: 'report',
      message: report.text,
      [MESSAGE]: { ...report, title, urgency: 'info', count: 1, links: [] },
    };
    const withoutFiles = () => {
      const text = `The mail server refused this report with its files. ${this.#byHand(from, until)}\n\n${report.text}`;
      ready.report = { text };
    };
    return {
      events: [event],
      timeLeft: Infinity,
      split: report.attachments && withoutFiles,
      settle: () => {
        this.#marks.set(name, { from: until });
        this.#context.wake(true);
        this.#ready = undefined;
        this.#lookAfter(0);
      },
    };
  }

  #startOf(time: number, later = 0): number {
    return startOf(UNITS[this.#sink.options.report!], time, this.#sink.zone(), later);
  }

  #beginNow(): void {
    const from = this.#startOf(this.#context.now());
    this.#marks.set(this.#sink.name, this.#context.synchronised() ? { from } : { from, unsure: true });
  }

  #lookAfter(delay: number): void {
    if (this.#stopping.signal.aborted) return;
    this.#cancelWait = this.#context.clock.after(Math.min(delay, LOOK_AGAIN), () => this.#look());
  }

  #look(): void {
    const { now, synchronised, wake } = this.#context;
    const mark = this.#marks.get(this.#sink.name)!;
    // Once the clock is right, a mark that a wrong one set says nothing of what is owed.
    const isAstray = mark.unsure ? mark.from < this.#startOf(now(), -MOST_OWED) : false;
    if (synchronised() && (isAstray || mark.from > this.#startOf(now(), 1))) {
      this.#beginNow();
      wake(false);
    }
    const { from } = this.#marks.get(this.#sink.name)!;
    const until = Math.max(this.#startOf(from, 1), this.#startOf(now(), 1 - MOST_OWED));
    if (now() < until + SETTLING) this.#lookAfter(until + SETTLING - now());
    else void this.#make(from, until);
  }

  async #make(from: number, until: number): Promise<void> {
    const { signal } = this.#stopping;
    const { name, options, send } = this.#sink;
    let report: MailedReport;
    try {
      report = await this.#context.makeReport(options, { from, until }, signal);
    } catch (error) {
      if (signal.aborted) return;
      this.#context.log.warn({ sink: name }, `the report could not be made: ${causeOf(error)}`);
      if (++this.#failures < TRIES) return this.#lookAfter(LOOK_AGAIN);
      report = { text: `The report could not be made: ${causeOf(error)}. ${this.#byHand(from, until)}\n` };
    }
    if (signal.aborted) return;
    this.#failures = 0;
    this.#ready = { from, until, report };
    send();
  }

  #byHand(from: number, until: number): string {
    const [since, end] = [from, until].map((time) => dateOf(time, this.#sink.zone()));
    return `Make it at the gateway with: retegate report --since ${since} --until ${end} --format html`;
  }
}
