/** What a transport must do to be a sink. Queues, retries and time-outs are the gateway's business. */
import type { DerivedEvent } from '../model/derived-event.js';
import type { Value } from '../model/reading.js';
import type { Transports } from '../transport/transports.js';

export interface Sink {
  /** Whether `send` may be given more than one event. */
  readonly batches: boolean;
  /**
   * Resolves once the other side has all the events. It is never called while an earlier call runs, and once `signal` is
   * aborted it must send nothing more. It calls `reached` when the other side has been given the events: a failure after
   * that may be an event's fault, so later events get a turn. A sink whose order must never change does not call it.
   * It may resolve to the other side's answer, which `retegate notify` prints.
   */
  send(events: readonly DerivedEvent[], signal: AbortSignal, reached?: () => void): Promise<string | void>;
  /** Takes the message that was sent for the event with this id off its readers' screens. */
  withdraw?(id: string, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

/** One of the events cannot be put into a message, or is over a limit that the other side has announced. */
export class Unsendable extends Error {
  override readonly name = 'Unsendable';
}

/** The other side said no to the events. The fault may lie with one of them, or it may be refusing everything. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
}

/** The other side said that it takes nothing at present, or nothing from this sender. */
export class Unavailable extends Error {
  override readonly name = 'Unavailable';
}

/** The other side said when to try again. It is `unavailable` unless it also said that it had failed at these events. */
export class Deferral extends Error {
  override readonly name = 'Deferral';

  constructor(
    message: string,
    readonly wait: number,
    readonly unavailable = true,
  ) {
    super(message);
  }
}

/** The other side has taken a message, but for these recipients, whom it asks to try again later. */
export class PartlyTaken extends Error {
  override readonly name = 'PartlyTaken';

  constructor(readonly recipients: readonly string[]) {
    super(`put off for ${recipients.join(', ')}`);
  }
}

export type TagsOf = (device: string, gateway: string) => Readonly<Record<string, Value>> | undefined;

/** The serial ports, Modbus buses and the embedded broker, which sinks share with sources. */
export type SharedTransports = Pick<Transports, 'serial' | 'mqtt' | 'modbus'>;

export interface SinkContext {
  readonly name: string;
  readonly gateway: string;
  readonly tags: TagsOf;
  readonly now: () => number;
  /** The gateway's time zone. */
  readonly zone: () => string;
  /** To be called each time that a lasting connection opens, or the other side may have lost what it was sent. */
  readonly connected: () => void;
  /** Says how the other side makes the sink do less than it was asked to, or with `undefined` that it does not. */
  readonly limited: (note: string | undefined) => void;
  /** Says which recipients the other side has refused and why, or with `undefined` that it has taken them all. */
  readonly refusedFor: (recipients: string | undefined) => void;
  readonly transports: SharedTransports;
}
