/** What a transport must do to be a sink. Queues, retries and time-outs are the gateway's business. */
import type { DerivedEvent } from '../model/derived-event.js';
import type { Value } from '../model/reading.js';
import type { Transports } from '../transport/transports.js';

export interface Sink {
  /** Whether `send` may be given more than one event. */
  readonly batches: boolean;
  /**
   * Resolves once the other side has all the events. Rejects with a `Refusal` if trying again cannot help. It is never
   * called while an earlier call runs, and once `signal` is aborted it must send nothing more.
   */
  send(events: readonly DerivedEvent[], signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

/** One of the events will never be taken. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
}

/** The other side said when to try again. */
export class Deferral extends Error {
  override readonly name = 'Deferral';

  constructor(
    message: string,
    readonly wait: number,
  ) {
    super(message);
  }
}

export type TagsOf = (device: string, gateway: string) => Readonly<Record<string, Value>> | undefined;

/** The serial ports and the embedded broker, which sinks share with sources. */
export type SharedTransports = Pick<Transports, 'serial' | 'mqtt'>;

export interface SinkContext {
  readonly name: string;
  readonly gateway: string;
  readonly tags: TagsOf;
  readonly now: () => number;
  /** To be called each time that a lasting connection opens. */
  readonly connected: () => void;
  readonly transports: SharedTransports;
}
