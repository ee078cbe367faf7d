/** What goes into the intake, and what it needs of the gateway. */
import type { InputEvent, LatestReading, Outcome } from '../engine/contract.js';
import type { Remark, Sample } from '../formats/format.js';
import type { IntakeLog } from './message-counter.js';

export interface Payload {
  readonly payload: Buffer | string;
  readonly topic?: string | undefined;
  readonly retained?: boolean | undefined;
  /** From the URL of a POST. */
  readonly device?: string | undefined;
  readonly mediaType?: string | undefined;
}

/** From a Modbus poll or a table's row. A sample's own device wins over `device`, and that over the source's. */
export interface Samples {
  readonly samples: readonly Sample[];
  readonly device?: string | undefined;
  /** They are stored readings, so they are not calibrated again, nor taken for repeats. */
  readonly stored?: boolean;
}

/** What a transport found wrong, in place of a message. */
export interface Faulty {
  readonly fault: Remark;
  readonly device?: string | undefined;
}

export type Message = Payload | Samples | Faulty;

/** A `rejected` message was faulty. A `dropped` one was sound and gave nothing, as a repeat or a header does. */
export type Receipt = { readonly fate: 'accepted' } | (Remark & { readonly fate: 'rejected' | 'dropped' });

/** The gateway's side. The engine must have run all that is due before intake is given a message. */
export interface Receiver {
  latest(device: string, property: string): LatestReading | undefined;
  /** Read once, when the intake is made, so that limits count what earlier runs heard. */
  allLatest(): Iterable<LatestReading>;
  synchronised(): boolean;
  /** Called for each event in turn; `latest` must then know its readings. */
  ingest(event: InputEvent, arrival: number): Outcome;
  /** A faulty message that gave nothing. It has been counted and logged. */
  rejected(message: { readonly source: string; readonly reason: string; readonly time: number }): void;
  readonly log: IntakeLog;
}

export const ACCEPTED: Receipt = { fate: 'accepted' };
export const dropped = (reason: string, detail: string): Receipt => ({ fate: 'dropped', reason, detail });
export const rejected = ({ reason, detail }: Remark): Receipt => ({ fate: 'rejected', reason, detail });
