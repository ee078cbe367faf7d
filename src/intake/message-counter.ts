/** Counts one source's messages by their fate and its reason, and logs a sample of each reason now and then. */
import { withoutFormSecrets } from '../formats/plain/form.js';
import type { Remark } from '../formats/format.js';
import type { Log } from '../model/log.js';
import type { Redact } from '../model/redaction.js';
import { detached } from '../rdf/term.js';

/** `rejected` is a faulty message; `dropped` is a sound one that gave nothing; `noted` is about a part of a message. */
export type CountHeading = 'rejected' | 'dropped' | 'noted';

export interface ReasonCount {
  readonly heading: CountHeading;
  readonly reason: string;
  readonly count: number;
  /** The detail and the sample are those of the last message that was logged for this reason. */
  readonly detail: string;
  readonly sample: string | undefined;
  readonly lastAt: number;
}

/** A source's counts since the start. `received` is always the sum of `accepted`, `rejected` and `dropped`. */
export interface SourceCounts {
  readonly received: number;
  readonly accepted: number;
  readonly rejected: number;
  readonly dropped: number;
  readonly readings: number;
  /** Readings or events older than `max_age`. */
  readonly stale: number;
  readonly lastMessageAt: number | undefined;
  readonly reasons: readonly ReasonCount[];
}

type MutableCount = { -readonly [Key in keyof ReasonCount]: ReasonCount[Key] };

/** Each reason is logged at most this often. Dropped messages are routine, so they are logged less often. */
const LOG_INTERVAL = { rejected: 60_000, noted: 60_000, dropped: 3_600_000 };
const SAMPLE_LENGTH = 120;
/** More than the sample is redacted, since a secret that was cut in two might not be recognised. */
const REDACTED_LENGTH = 4096;

export class MessageCounter {
  readings = 0;
  stale = 0;
  readonly #source: string;
  readonly #log: Log;
  readonly #redact: Redact;
  readonly #fates = { accepted: 0, rejected: 0, dropped: 0 };
  readonly #entries = new Map<string, MutableCount>();
  readonly #loggedAt = new Map<string, number>();
  #lastMessageAt: number | undefined;

  constructor(source: string, log: Log, redact: Redact) {
    this.#source = source;
    this.#log = log;
    this.#redact = redact;
  }

  accept(now: number): void {
    this.#fates.accepted++;
    this.#lastMessageAt = now;
  }

  count(
    heading: CountHeading,
    { reason, detail, count = 1 }: Remark,
    now: number,
    sample?: Buffer | string,
  ): void {
    if (heading !== 'noted') {
      this.#fates[heading]++;
      this.#lastMessageAt = now;
    }
    const key = heading + reason;
    let entry = this.#entries.get(key);
    if (!entry) {
      entry = { heading, reason, count: 0, detail: '', sample: undefined, lastAt: now };
      this.#entries.set(key, entry);
    }
    entry.count += count;
    entry.lastAt = now;
    // The wall clock may have been stepped back.
    if (Math.abs(now - (this.#loggedAt.get(key) ?? -Infinity)) < LOG_INTERVAL[heading]) return;
    this.#loggedAt.set(key, now);
    entry.detail = detached(this.#redact(detail));
    entry.sample = sample && this.sampleOf(sample);
    const fields = { source: this.#source, reason, count: entry.count, sample: entry.sample };
    const text = `${this.#source}: ${heading === 'noted' ? '' : `${heading} a message: `}${entry.detail}`;
    if (heading === 'dropped') this.#log.info(fields, text);
    else this.#log.warn(fields, text);
  }

  /** The beginning of a message, without its secrets. */
  sampleOf(message: Buffer | string): string {
    const beginning = withoutFormSecrets(message.slice(0, REDACTED_LENGTH).toString());
    return detached(this.#redact(beginning).slice(0, SAMPLE_LENGTH));
  }

  counts(): SourceCounts {
    const { accepted, rejected, dropped } = this.#fates;
    return {
      received: accepted + rejected + dropped,
      ...this.#fates,
      readings: this.readings,
      stale: this.stale,
      lastMessageAt: this.#lastMessageAt,
      reasons: Array.from(this.#entries.values(), (entry) => ({ ...entry })),
    };
  }
}
