// All that a transport and the gateway know of each other. A transport moves bytes and knows nothing of formats.
import type { Remark, Sample } from '../formats/format.js';
import type { DerivedEvent } from '../model/derived-event.js';
import type { Outage } from '../transport/outage.js';
import type { Transports } from '../transport/transports.js';
import type { ZtreamyEvent } from '../ztreamy/event.js';

export interface Message {
  readonly payload: Buffer;
  readonly topic?: string;
  /** The broker kept it from earlier: it is of unknown age. */
  readonly retained?: boolean;
  /** Committed with the message, so that it counts once. It may be long. */
  readonly identity?: string;
  /**
   * Whether the sender may have sent it before. Only then does a known `identity` make it a repeat, to be dropped
   * and acknowledged: MQTT uses its packet ids again for new messages.
   */
  readonly redelivered?: boolean;
  /**
   * The gateway calls it once, after the commit that follows, in the order of arrival, whatever became of the
   * message. So a message that has one needs a commit within the `commit` interval, even if it changed nothing.
   */
  readonly acknowledge?: () => void;
}

/** The gateway's side. Its methods are synchronous and do not throw. None is called once `stop` has been. */
export interface SourceListener {
  message(message: Message): void;
  /** One message from a protocol whose values come typed, so that no format has to read them. */
  samples(samples: readonly Sample[]): void;
  /** A message that the transport could not hand over. It counts as rejected; `acknowledge` is as for a message. */
  rejected(fault: Remark, about: { readonly device?: string; readonly acknowledge?: () => void }): void;
  /** An event that was derived elsewhere, to be logged and sent on once. If it is `unknown`, its id decides. */
  relay(event: DerivedEvent, novelty: 'new' | 'repeat' | 'unknown'): void;
  /** A message with an id and a syntax of its own, which is also passed on to the source's subscribers. */
  ztreamy(event: ZtreamyEvent): void;
  /** Something has been lost, and the owner must be told. */
  fault(message: string): void;

  /** A byte stream has begun, perhaps in the middle of a line. */
  opened(): void;
  bytes(chunk: Buffer): void;
  /** The byte stream has ended, perhaps in the middle of a line. */
  closed(): void;

  /** Asks for a commit as soon as the messages at hand are handled, because the sender waits for acknowledgements. */
  commitSoon(): void;
  /** At the first connection and at each later one. */
  up(): void;
  /** At a failure, the first try's too, and again whenever the cause changes. The source keeps trying. */
  down(outage: Outage): void;
  /** Something for the log that stops nothing. */
  warn(text: string): void;
}

export interface SourceContext {
  readonly gateway: string;
  readonly name: string;
  /** MQTT topic filters: `subscriptions` of formats/topics.ts. */
  readonly filters: readonly string[];
  /** The present value of `limits.message`. */
  readonly messageLimit: () => number;
  readonly transports: Transports;
  readonly listener: SourceListener;
  /** How far it has read, as JSON. It is committed with what the listener was given in the same turn. */
  readonly bookmark: { get(): unknown; set(place: unknown): void };
}

export interface SourceStatus {
  /** The port or broker, with no password. */
  readonly address: string;
  /** What else is worth showing: the device behind a name, the MQTT version, a Modbus unit's errors. */
  readonly details?: Readonly<Record<string, string | number>>;
}

/** A running source. It is started by `startSource` and calls its listener only after that has returned. */
export interface Source {
  status(): SourceStatus;
  /** Commit and acknowledge first: a message that is unacknowledged now will come again. */
  stop(): Promise<void>;
}
