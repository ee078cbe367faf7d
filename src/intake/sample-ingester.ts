/** Gives the engine a message's events one at a time, since repeats and computed values depend on the one before. */
import type { EventReading, InputEvent } from '../engine/contract.js';
import { overLimit, type Sample } from '../formats/format.js';
import { normaliseName } from '../model/reading.js';
import { MessageReadings } from './message-readings.js';
import { Inputs, type ComputedProperty, type Knowledge } from './computed.js';
import { ACCEPTED, dropped, rejected, type Receipt, type Receiver } from './contract.js';
import type { Address } from './naming.js';
import type { IntakePlan, SourcePlan } from './plan.js';
import { isEcho, isRepeat } from './repeats.js';
import type { DeviceRegistry } from './device-registry.js';
import type { MessageCounter } from './message-counter.js';

export const RETAINED = dropped(
  'retained',
  'a retained message is only a last known value; see `retained: use`',
);
const REPEAT = dropped('repeat', 'it repeats the last readings of its device');
const NO_VALUE = dropped('no value', 'it holds no known value');

interface Source {
  readonly name: string;
  readonly plan: SourcePlan;
  readonly counter: MessageCounter;
}

const isCarried = (reading: EventReading) => reading.carried;

export class SampleIngester {
  readonly #devices: DeviceRegistry;
  readonly #receiver: Receiver;
  readonly #known: Knowledge;
  #plan: IntakePlan;

  constructor(plan: IntakePlan, devices: DeviceRegistry, receiver: Receiver) {
    this.#plan = plan;
    this.#devices = devices;
    this.#receiver = receiver;
    this.#known = {
      latest: (device, property) => receiver.latest(device, property),
      tag: (device, name) => {
        const tags = this.#plan.declared.get(device);
        return tags?.size ? (tags.get(name) ?? tags.get(normaliseName(name))) : undefined;
      },
    };
  }

  reconfigure(plan: IntakePlan): void {
    this.#plan = plan;
  }

  event(event: InputEvent, now: number): Receipt {
    const outcome = this.#receiver.ingest(event, now);
    return outcome.accepted ? ACCEPTED : rejected({ reason: 'refused by the rules', detail: outcome.reason });
  }

  /** A message is accepted if any of its events is. */
  samples(
    source: Source,
    samples: readonly Sample[],
    address: Address,
    now: number,
    { stored = false, lastKnown = false }: { stored?: boolean; lastKnown?: boolean },
  ): Receipt {
    const { name, plan, counter } = source;
    const { limits } = this.#plan;
    if (samples.length > limits.values)
      return rejected(overLimit('values', 'the message has too many values', limits));
    const synchronised = this.#receiver.synchronised();
    const batch = new MessageReadings(
      { source: name, plan, limits, address, time: now, synchronised, lastKnown, stored },
      this.#devices,
    );
    for (const sample of samples) batch.add(sample);

    const { echoes } = plan.format;
    let receipt: Receipt;
    if (lastKnown) receipt = RETAINED;
    else if (batch.readings.length === 0) receipt = batch.refusal ? rejected(batch.refusal) : NO_VALUE;
    else if (echoes && !stored && isEcho(batch.device!, batch.readings, echoes.varying, now))
      receipt = REPEAT;
    else receipt = this.#events(source, batch, now, stored);

    for (const remark of batch.remarks) counter.count('noted', remark, now);
    if (batch.refusal && receipt.fate !== 'rejected') counter.count('noted', batch.refusal, now);
    return receipt;
  }

  #events(
    { name: source, plan, counter }: Source,
    batch: MessageReadings,
    now: number,
    stored: boolean,
  ): Receipt {
    let receipt = REPEAT;
    for (const all of batch.events()) {
      const readings = stored || !all.some(isCarried) ? all : all.filter(this.#isNew);
      if (readings.length === 0) continue;
      if (plan.computes) this.#addComputed(readings, plan, batch, now, stored);
      const { time } = readings[0]!;
      const stale = now - time > (plan.options.max_age ?? Infinity);
      const outcome = this.event({ source, time, stale, readings }, now);
      if (receipt !== ACCEPTED) receipt = outcome;
      if (outcome !== ACCEPTED) continue;
      counter.readings += readings.length;
      if (stale) counter.stale += readings.length;
    }
    return receipt;
  }

  readonly #isNew = (reading: EventReading) =>
    !reading.carried || !isRepeat(reading, this.#receiver.latest(reading.device, reading.property));

  #addComputed(
    readings: EventReading[],
    plan: SourcePlan,
    batch: MessageReadings,
    now: number,
    stored: boolean,
  ): void {
    const inputs = new Inputs(readings, this.#known);
    const add = (device: string, properties: readonly ComputedProperty[]) => {
      for (const computed of properties) {
        const value = inputs.compute(device, computed, now);
        const reading =
          value === undefined ? undefined : batch.computed(device, computed.property, value, readings[0]!);
        if (!reading) continue;
        readings.push(reading);
        inputs.add(reading);
      }
    };
    const senders = inputs.devices();
    for (const device of senders)
      add(device, (plan.deviceProperties.get(device) ?? plan.properties).computed);
    // What was computed for a watcher is stored too, and comes as a message of its own.
    if (stored) return;
    for (const [device, properties] of this.#plan.watchers)
      if (!senders.includes(device)) add(device, properties);
  }
}
