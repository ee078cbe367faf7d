/** The devices and properties that have been heard. This is where the limits on their numbers are enforced. */
import type { LatestReading } from '../engine/contract.js';
import { overLimit, type Remark } from '../formats/format.js';
import { excerpt } from '../formats/text.js';
import type { Reading } from '../model/reading.js';
import { detached } from '../rdf/term.js';
import type { IntakePlan } from './plan.js';

export interface KnownSeries {
  /** The number of the last message that gave this series a reading. */
  message: number;
  /** The reading from a retained message, until a live one comes. */
  lastKnown: Reading | undefined;
}

export class KnownDevice {
  readonly series = new Map<string, KnownSeries>();
  rejects = 0;
  lastReject: string | undefined;
  /** The device's last message, if its format's devices send each message several times. See `isEcho`. */
  echo: { readonly values: string; readonly arrival: number; readonly time: number } | undefined;

  constructor(
    readonly name: string,
    public source: string,
  ) {}

  countReject({ reason }: Remark): void {
    this.rejects++;
    this.lastReject = reason;
  }
}

export interface DeviceCounts {
  readonly device: string;
  readonly source: string;
  /** Since this start: its rejected messages, and its values that were unknown or not valid. */
  readonly rejects: number;
  readonly lastReject: string | undefined;
  /** The readings from retained messages, for properties with no live reading since. Their age is unknown. */
  readonly lastKnown: readonly Reading[];
}

export class DeviceRegistry {
  readonly #devices = new Map<string, KnownDevice>();
  #plan: IntakePlan;
  #undeclared = 0;
  #series = 0;

  constructor(plan: IntakePlan, heardBefore: Iterable<LatestReading>) {
    this.#plan = plan;
    for (const { device, property, source } of heardBefore)
      this.#addSeries(this.#devices.get(device) ?? this.#add(device, source), property);
  }

  reconfigure(plan: IntakePlan): void {
    this.#plan = plan;
    this.#undeclared = [...this.#devices.keys()].filter((name) => !plan.declared.has(name)).length;
  }

  /** A device that has been heard, by its name or an alias. */
  find(name: string): KnownDevice | undefined {
    return name.length > this.#plan.limits.name
      ? undefined
      : this.#devices.get(this.#plan.aliased(name) ?? name);
  }

  /** Whether `limits.devices` lets this name in. */
  hasRoomFor(written: string): boolean {
    const { limits, declared } = this.#plan;
    if (this.#undeclared < limits.devices) return true;
    const name = this.#plan.aliased(written) ?? written;
    return this.#devices.has(name) || declared.has(name);
  }

  /** Finds or adds a device, or says which limit forbids it. */
  admit(written: string, source: string): KnownDevice | Remark {
    const { limits } = this.#plan;
    if (written.length > limits.name)
      return overLimit('name', `the device ${excerpt(written)} has too long a name`, limits);
    const name = this.#plan.aliased(written) ?? written;
    const known = this.#devices.get(name);
    if (known) return known;
    if (this.hasRoomFor(written)) return this.#add(name, source);
    return overLimit(
      'devices',
      `${excerpt(name)} is one device too many, unless it is listed under \`devices:\``,
      limits,
    );
  }

  /** Adds a property that the device has not had, or says which limit forbids it. */
  admitSeries(device: KnownDevice, property: string): KnownSeries | Remark {
    const { limits, declared } = this.#plan;
    const full =
      device.series.size >= limits.properties
        ? 'properties'
        : this.#series >= limits.series && !declared.has(device.name) && 'series';
    if (!full) return this.#addSeries(device, property);
    return overLimit(
      full,
      `${excerpt(property)} of ${excerpt(device.name)} is one property too many`,
      limits,
    );
  }

  counts(): DeviceCounts[] {
    return Array.from(this.#devices.values(), ({ name, source, rejects, lastReject, series }) => ({
      device: name,
      source,
      rejects,
      lastReject,
      lastKnown: [...series.values()].flatMap(({ lastKnown }) => lastKnown ?? []),
    }));
  }

  #add(name: string, source: string): KnownDevice {
    const device = new KnownDevice(detached(name), source);
    this.#devices.set(device.name, device);
    if (!this.#plan.declared.has(name)) this.#undeclared++;
    return device;
  }

  #addSeries(device: KnownDevice, property: string): KnownSeries {
    const series = { message: 0, lastKnown: undefined };
    device.series.set(property, series);
    this.#series++;
    return series;
  }
}
