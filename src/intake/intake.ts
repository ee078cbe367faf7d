/**
 * All that lies between a source's bytes and the engine's events, for `run` and `replay` alike. It is
 * synchronous, reads no clock, and throws nothing for any input: every message is counted under one fate.
 */
import { overLimit, Rejection, type Decoded, type FormatState } from '../formats/format.js';
import { LineFramer } from '../formats/lines.js';
import { excerpt, lineText, payloadText, WRONG_BAUD } from '../formats/text.js';
import type { StateChange, StateReader, StateRecord } from '../model/state.js';
import { dropped, rejected, type Message, type Payload, type Receipt, type Receiver } from './contract.js';
import { SampleIngester, RETAINED } from './sample-ingester.js';
import { Headers } from './headers.js';
import { Addresses, type Address } from './naming.js';
import type { IntakePlan, SourcePlan } from './plan.js';
import { Device, DeviceRegistry, type DeviceCounts } from './device-registry.js';
import { MessageCounter, type SourceCounts } from './message-counter.js';

export type { Message, Payload, Receipt, Receiver } from './contract.js';
export { planIntake, type IntakePlan, type IntakeSettings } from './plan.js';

export interface IntakeStatus {
  readonly sources: Readonly<Record<string, SourceCounts>>;
  readonly devices: readonly DeviceCounts[];
}

/** What a source keeps between messages, and through a reload. */
interface SourceState {
  readonly name: string;
  plan: SourcePlan;
  addresses: Addresses;
  readonly counter: MessageCounter;
  readonly memory: FormatState;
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
  readonly #devices: DeviceRegistry;
  readonly #ingester: SampleIngester;
  readonly #headers: Headers;
  readonly #sources = new Map<string, SourceState>();
  #plan: IntakePlan;

  constructor(plan: IntakePlan, receiver: Receiver, stored: StateReader) {
    this.#plan = plan;
    this.#receiver = receiver;
    this.#devices = new DeviceRegistry(plan, receiver.allLatest());
    this.#ingester = new SampleIngester(plan, this.#devices, receiver);
    this.#headers = new Headers(stored);
    this.reconfigure(plan);
  }

  /** A source that keeps its name keeps its counts, its header and its unfinished line. */
  reconfigure(plan: IntakePlan): void {
    this.#plan = plan;
    this.#devices.reconfigure(plan);
    this.#ingester.reconfigure(plan);
    this.#headers.keepOnly(plan.sources);
    for (const name of this.#sources.keys()) if (!plan.sources.has(name)) this.#sources.delete(name);
    for (const [name, source] of plan.sources)
      Object.assign(this.#state(name), { plan: source, addresses: new Addresses(name, source) });
  }

  /** A serial port has opened, which resets most boards. */
  opened(source: string, now: number): void {
    this.closed(source, now);
    const state = this.#state(source);
    state.memory.confirmed = false;
    this.#framer(state).opened(now);
  }

  closed(source: string, now: number): void {
    const state = this.#sources.get(source);
    const unfinished = state?.framer?.closed();
    if (state && unfinished) this.#settle(state, UNFINISHED, now, unfinished);
  }

  /** Bytes as they were read from a serial port. Each line that they end is a message. */
  bytes(source: string, chunk: Buffer, now: number): void {
    this.#framer(this.#state(source)).write(chunk, now, this.#plan.limits.line);
  }

  message(source: string, message: Message, now: number): Receipt {
    const state = this.#state(source);
    if ('payload' in message)
      return this.#settle(state, this.#payload(state, message, now), now, message.payload);
    const defaultDevice = message.device ?? state.plan.options.device ?? source;
    if ('fault' in message) {
      // A message that names no device is no sign that one is called after its source.
      const device = message.device
        ? this.#devices.admit(defaultDevice, source)
        : this.#devices.find(defaultDevice);
      if (device instanceof Device) device.countReject(message.fault);
      return this.#settle(state, rejected(message.fault), now);
    }
    const address = { device: undefined, defaultDevice };
    return this.#settle(state, this.#ingester.samples(state, message.samples, address, now, message), now);
  }

  /** Counts a message that the transport has dealt with: a redelivery, or a body too large to read. */
  discard(source: string, fate: 'rejected' | 'dropped', reason: string, detail: string, now: number): void {
    this.#settle(this.#state(source), { fate, reason, detail }, now);
  }

  /** Counts as accepted a message that is not for the rules. */
  pass(source: string, now: number): void {
    this.#state(source).counter.accept(now);
  }

  status(): IntakeStatus {
    const sources = Array.from(this.#sources, ([name, { counter }]) => [name, counter.counts()] as const);
    return { sources: Object.fromEntries(sources), devices: this.#devices.counts() };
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

  #state(name: string): SourceState {
    let state = this.#sources.get(name);
    if (!state) {
      const [counter, memory] = [
        new MessageCounter(name, this.#receiver.log),
        { header: this.#headers.get(name) },
      ];
      const plan = this.#plan.otherSource;
      state = { name, plan, addresses: new Addresses(name, plan), counter, memory };
      this.#sources.set(name, state);
    }
    return state;
  }

  #framer(state: SourceState): LineFramer {
    return (state.framer ??= new LineFramer({
      line: (bytes, early, now) => this.#settle(state, this.#line(state, bytes, early, now), now, bytes),
      abandoned: (why, beginning, now) => {
        const tooLong = overLimit(
          'line',
          'the line is too long; does the device end its lines with LF?',
          this.#plan.limits,
        );
        this.#settle(state, rejected(why === 'noise' ? WRONG_BAUD : tooLong), now, beginning);
      },
    }));
  }

  #line(state: SourceState, bytes: string, early: boolean, now: number): Receipt {
    if (early && !state.plan.format.hasGoodChecksum?.(bytes.trim())) return FRAGMENT;
    const address = { device: state.plan.options.device, defaultDevice: state.name };
    return this.#read(state, bytes, address, now);
  }

  #payload(state: SourceState, message: Payload, now: number): Receipt {
    const { limits } = this.#plan;
    if (isLargerThan(message.payload, limits.message))
      return rejected(overLimit('message', 'the message is too large', limits));
    const address = state.addresses.of(message.topic, message.device);
    return address ? this.#read(state, message, address, now) : OTHER_TOPIC;
  }

  /** `input` is a serial line's bytes, or a whole message. */
  #read(state: SourceState, input: Payload | string, address: Address, now: number): Receipt {
    const decoded = this.#decode(state, input, address, now);
    if (decoded instanceof Rejection) {
      this.#devices.find(address.device ?? decoded.device ?? address.defaultDevice)?.countReject(decoded);
      return rejected(decoded);
    }
    if ('dropped' in decoded) return dropped(decoded.dropped, `it is no reading (${decoded.dropped})`);
    const lastKnown =
      typeof input !== 'string' && input.retained === true && state.plan.options.retained !== 'use';
    if ('quads' in decoded) {
      if (lastKnown) return RETAINED;
      if (decoded.quads.length === 0) return dropped('empty', 'it holds no triple');
      return this.#ingester.event({ source: state.name, time: now, quads: decoded.quads }, now);
    }
    if (decoded.remark) state.counter.count('noted', decoded.remark, now);
    const device = decoded.identity && this.#plan.aliased(decoded.identity);
    return this.#ingester.samples(state, decoded.samples, device ? { ...address, device } : address, now, {
      lastKnown,
    });
  }

  #decode(
    { name, plan, memory }: SourceState,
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

  #settle({ name, counter }: SourceState, receipt: Receipt, now: number, sample?: Buffer | string): Receipt {
    if (receipt.fate === 'accepted') counter.accept(now);
    else counter.count(receipt.fate, receipt, now, sample);
    if (receipt.fate === 'rejected')
      this.#receiver.rejected({ source: name, reason: receipt.detail, time: now });
    return receipt;
  }
}
