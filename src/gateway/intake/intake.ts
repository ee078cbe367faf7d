/**
 * All that lies between a source's bytes and the engine's events, for `run` and `replay` alike. It is
 * synchronous, reads no clock, and throws nothing for any input: every message is counted under one fate.
 */
import { overLimit, Rejection, type Decoded, type Memory } from '../../formats/format.js';
import { LineFramer } from '../../formats/lines.js';
import { excerpt, lineText, payloadText, WRONG_BAUD } from '../../formats/text.js';
import type { StateChange, StateReader, StateRecord } from '../../model/state.js';
import { dropped, rejected, type Message, type Payload, type Receipt, type Receiver } from './contract.js';
import { Feeder, RETAINED } from './feeder.js';
import { Headers } from './headers.js';
import { Addresses, type Address } from './naming.js';
import type { IntakePlan, SourcePlan } from './plan.js';
import { Device, Roster, type DeviceCounts } from './roster.js';
import { Tally, type SourceCounts } from './tally.js';

export type { Message, Payload, Receipt, Receiver } from './contract.js';
export { planIntake, type IntakePlan, type IntakeSettings } from './plan.js';

export interface IntakeStatus {
  readonly sources: Readonly<Record<string, SourceCounts>>;
  readonly devices: readonly DeviceCounts[];
}

/** What a source keeps between messages, and through a reload. */
interface Inlet {
  readonly name: string;
  plan: SourcePlan;
  addresses: Addresses;
  readonly tally: Tally;
  readonly memory: Memory;
  framer?: LineFramer;
}

const FRAGMENT = dropped('fragment', 'the port opened while this line was under way');
const UNFINISHED = dropped('fragment', 'the port closed before this line ended');
const OTHER_TOPIC = dropped('other topic', 'its topic matches none of `topics`');
const RDF_MEDIA_TYPE = /^(?:text\/(?:n3|turtle)|application\/(?:trig|n-triples|n-quads|ld\+json))\b/i;

/** No character takes more than three bytes, so most texts need not be measured. */
const isLargerThan = (payload: Buffer | string, bytes: number) =>
  payload.length * 3 > bytes && Buffer.byteLength(payload) > bytes;

export class Intake {
  readonly #receiver: Receiver;
  readonly #roster: Roster;
  readonly #feeder: Feeder;
  readonly #headers: Headers;
  readonly #inlets = new Map<string, Inlet>();
  #plan: IntakePlan;

  constructor(plan: IntakePlan, receiver: Receiver, stored: StateReader) {
    this.#plan = plan;
    this.#receiver = receiver;
    this.#roster = new Roster(plan, receiver.allLatest());
    this.#feeder = new Feeder(plan, this.#roster, receiver);
    this.#headers = new Headers(stored);
    this.reconfigure(plan);
  }

  /** A source that keeps its name keeps its counts, its header and its unfinished line. */
  reconfigure(plan: IntakePlan): void {
    this.#plan = plan;
    this.#roster.reconfigure(plan);
    this.#feeder.reconfigure(plan);
    this.#headers.keepOnly(plan.sources);
    for (const name of this.#inlets.keys()) if (!plan.sources.has(name)) this.#inlets.delete(name);
    for (const [name, source] of plan.sources)
      Object.assign(this.#inlet(name), { plan: source, addresses: new Addresses(name, source) });
  }

  /** A serial port has opened, which resets most boards. */
  opened(source: string, now: number): void {
    this.closed(source, now);
    const inlet = this.#inlet(source);
    inlet.memory.confirmed = false;
    this.#framer(inlet).opened(now);
  }

  closed(source: string, now: number): void {
    const inlet = this.#inlets.get(source);
    const unfinished = inlet?.framer?.closed();
    if (inlet && unfinished) this.#settle(inlet, UNFINISHED, now, unfinished);
  }

  /** Bytes as they were read from a serial port. Each line that they end is a message. */
  bytes(source: string, chunk: Buffer, now: number): void {
    this.#framer(this.#inlet(source)).write(chunk, now, this.#plan.limits.line);
  }

  message(source: string, message: Message, now: number): Receipt {
    const inlet = this.#inlet(source);
    if ('payload' in message)
      return this.#settle(inlet, this.#payload(inlet, message, now), now, message.payload);
    const defaultDevice = message.device ?? inlet.plan.options.device ?? source;
    if ('fault' in message) {
      // A message that names no device is no sign that one is called after its source.
      const device = message.device
        ? this.#roster.admit(defaultDevice, source)
        : this.#roster.find(defaultDevice);
      if (device instanceof Device) device.countReject(message.fault);
      return this.#settle(inlet, rejected(message.fault), now);
    }
    const address = { device: undefined, defaultDevice };
    return this.#settle(inlet, this.#feeder.samples(inlet, message.samples, address, now, message), now);
  }

  /** Counts a message that the transport has dealt with: a redelivery, or a body too large to read. */
  discard(source: string, fate: 'rejected' | 'dropped', reason: string, detail: string, now: number): void {
    this.#settle(this.#inlet(source), { fate, reason, detail }, now);
  }

  /** Counts as accepted a message that is not for the rules. */
  pass(source: string, now: number): void {
    this.#inlet(source).tally.accept(now);
  }

  status(): IntakeStatus {
    const sources = Array.from(this.#inlets, ([name, { tally }]) => [name, tally.counts()] as const);
    return { sources: Object.fromEntries(sources), devices: this.#roster.counts() };
  }

  get dirty(): boolean {
    return this.#headers.dirty;
  }

  takeChanges(): StateChange[] {
    return this.#headers.takeChanges();
  }

  snapshot(): Iterable<StateRecord> {
    return this.#headers.snapshot();
  }

  #inlet(name: string): Inlet {
    let inlet = this.#inlets.get(name);
    if (!inlet) {
      const [tally, memory] = [new Tally(name, this.#receiver.log), { header: this.#headers.get(name) }];
      const plan = this.#plan.otherSource;
      inlet = { name, plan, addresses: new Addresses(name, plan), tally, memory };
      this.#inlets.set(name, inlet);
    }
    return inlet;
  }

  #framer(inlet: Inlet): LineFramer {
    return (inlet.framer ??= new LineFramer({
      line: (bytes, early, now) => this.#settle(inlet, this.#line(inlet, bytes, early, now), now, bytes),
      abandoned: (why, beginning, now) => {
        const tooLong = overLimit(
          'line',
          'the line is too long; does the device end its lines with LF?',
          this.#plan.limits,
        );
        this.#settle(inlet, rejected(why === 'noise' ? WRONG_BAUD : tooLong), now, beginning);
      },
    }));
  }

  #line(inlet: Inlet, bytes: string, early: boolean, now: number): Receipt {
    if (early && !inlet.plan.format.vouches?.(bytes.trim())) return FRAGMENT;
    const address = { device: inlet.plan.options.device, defaultDevice: inlet.name };
    return this.#read(inlet, bytes, address, now);
  }

  #payload(inlet: Inlet, message: Payload, now: number): Receipt {
    const { limits } = this.#plan;
    if (isLargerThan(message.payload, limits.message))
      return rejected(overLimit('message', 'the message is too large', limits));
    const address = inlet.addresses.of(message.topic, message.device);
    return address ? this.#read(inlet, message, address, now) : OTHER_TOPIC;
  }

  /** `input` is a serial line's bytes, or a whole message. */
  #read(inlet: Inlet, input: Payload | string, address: Address, now: number): Receipt {
    const decoded = this.#decode(inlet, input, address, now);
    if (decoded instanceof Rejection) {
      this.#roster.find(address.device ?? decoded.device ?? address.defaultDevice)?.countReject(decoded);
      return rejected(decoded);
    }
    if ('dropped' in decoded) return dropped(decoded.dropped, `it is no reading (${decoded.dropped})`);
    const lastKnown =
      typeof input !== 'string' && input.retained === true && inlet.plan.options.retained !== 'use';
    if ('quads' in decoded) {
      if (lastKnown) return RETAINED;
      if (decoded.quads.length === 0) return dropped('empty', 'it holds no triple');
      return this.#feeder.event({ source: inlet.name, time: now, quads: decoded.quads }, now);
    }
    if (decoded.remark) inlet.tally.count('noted', decoded.remark, now);
    const device = decoded.identity && this.#plan.aliased(decoded.identity);
    return this.#feeder.samples(inlet, decoded.samples, device ? { ...address, device } : address, now, {
      lastKnown,
    });
  }

  #decode(
    { name, plan, memory }: Inlet,
    input: Payload | string,
    address: Address,
    now: number,
  ): Decoded | Rejection {
    const message = typeof input === 'string' ? undefined : input;
    const mediaType = message?.mediaType;
    const format = (mediaType && RDF_MEDIA_TYPE.test(mediaType) && plan.rdfFormat) || plan.format;
    const { header } = memory;
    try {
      const text = typeof input === 'string' ? lineText(input) : payloadText(input.payload);
      // An empty line is spacing, and an empty MQTT message clears a retained one.
      if (text === '' && message && message.topic === undefined)
        return new Rejection('empty', 'the message is empty');
      if (text === '') return { dropped: 'empty' };
      return format.decode(text, {
        arrival: now,
        topic: message?.topic,
        named: address.property !== undefined,
        serial: !message,
        mediaType,
        columns: plan.options.columns,
        limits: this.#plan.limits,
        memory,
      });
    } catch (error) {
      // Anything else is a fault of the format's own, which still must cost no more than this message.
      return error instanceof Rejection ? error : new Rejection('unreadable', excerpt(String(error), 200));
    } finally {
      if (memory.header !== header) this.#headers.set(name, memory.header);
    }
  }

  #settle({ name, tally }: Inlet, receipt: Receipt, now: number, sample?: Buffer | string): Receipt {
    if (receipt.fate === 'accepted') tally.accept(now);
    else tally.count(receipt.fate, receipt, now, sample);
    if (receipt.fate === 'rejected')
      this.#receiver.rejected({ source: name, reason: receipt.detail, time: now });
    return receipt;
  }
}
