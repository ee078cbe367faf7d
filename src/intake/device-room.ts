/**
 * Decides whether a device that is not under `devices:`, or a new property of one, has room.
 *
 * At `limits.devices` or `limits.series`, the devices that have been silent longest give way. Each source has an equal
 * share of the limit. A source that has used up its share can only replace its own devices. One that has not is never
 * refused, so the total may pass the limit, but stays under twice as much.
 */
import { DAY } from '../model/duration.js';
import type { StateReader } from '../model/state.js';
import { StoredMap } from '../store/stored-map.js';
import type { Receiver } from './contract.js';
import type { IntakePlan } from './plan.js';

const LIMITS = ['devices', 'series'] as const;
export type RoomLimit = (typeof LIMITS)[number];
type Counts = Record<RoomLimit, number>;

/** A device that was heard more recently never gives way, so a flood of names cannot push out those in use. */
const LEAST_SILENCE = 3_600_000;
const SEARCH_AGAIN_AFTER = 60_000;
/** While a limit's fault is open, devices that have been silent for this long are forgotten to make room. */
const LONG_SILENCE = 7 * DAY;
/** A fault is cleared when no more than this part of the limit is in use. */
const ROOMY = 0.9;
/** This part of the limit is freed at a time, because each search goes through all devices. */
const BATCH = 0.01;
/** Each source's share while the memory is full. */
const RESERVE: Counts = { devices: 100, series: 1000 };
/** Each device within that share may have this many series, however many the source's other devices have taken. */
const FIRST_SERIES = 10;
const NOUNS = { devices: 'devices that are not under `devices:`', series: 'properties of devices' };

export interface Occupant {
  readonly name: string;
  /** The source whose share the device counts against. */
  readonly admittedBy: string;
  readonly series: ReadonlyMap<string, unknown>;
  /** When a message last named the device, if one has since the start. */
  readonly named: number | undefined;
}

export class DeviceRoom {
  /** The limits whose fault is open. */
  readonly faults: StoredMap<true>;
  readonly #devices: Map<string, Occupant>;
  readonly #receiver: Receiver;
  readonly #bySource = new Map<string, Counts>();
  /** When a search last found nobody to give way, by what it was for. */
  readonly #searched = new Map<string, number>();
  /** `series` includes those of declared devices. */
  #total: Counts = { devices: 0, series: 0 };
  #plan: IntakePlan;

  /** Devices that give way are deleted from `devices`. Call `reconfigure` once it is filled. */
  constructor(plan: IntakePlan, devices: Map<string, Occupant>, receiver: Receiver, stored: StateReader) {
    this.#plan = plan;
    this.#devices = devices;
    this.#receiver = receiver;
    this.faults = new StoredMap('intake.limits', stored);
  }

  reconfigure(plan: IntakePlan): void {
    this.#plan = plan;
    this.#total = { devices: 0, series: 0 };
    this.#bySource.clear();
    this.#searched.clear();
    for (const device of this.#devices.values()) this.count(device, 1, device.series.size);
  }

  /** Notes that a device, or some of its series, came or went. */
  count({ name, admittedBy }: Occupant, devices: number, series: number): void {
    this.#total.series += series;
    if (this.#plan.declared.has(name)) return;
    this.#total.devices += devices;
    const own = this.#of(admittedBy);
    own.devices += devices;
    own.series += series;
  }

  isReached(limit: RoomLimit): boolean {
    return this.#total[limit] >= this.#plan.limits[limit];
  }

  /** Whether `source` may have one more device, or one more series of `device`. Other devices are forgotten if that makes room. */
  make(limit: RoomLimit, source: string, now: number, device?: Occupant): boolean {
    const memoryFull = !this.#receiver.reserveMemory(limit);
    if (this.isReached(limit)) this.#raise(limit, now);
    else if (!memoryFull) return true;

    const { limits, sources } = this.#plan;
    const equalShare = limits[limit] / Math.max(1, sources.size);
    const share = memoryFull ? Math.min(equalShare, RESERVE[limit]) : equalShare;
    const own = this.#of(source);
    const isReserved = device && device.series.size < FIRST_SERIES && own.devices <= RESERVE.devices;
    if (isReserved && !this.isReached(limit)) return true;
    const crowdedOut = !this.isReached(limit) || own.devices < this.#total.devices;
    const hasShare = own[limit] < share && crowdedOut;
    const gives = (other: string) => (hasShare ? this.#of(other)[limit] > share : other === source);
    const wanted = Math.ceil(this.#total[limit] * BATCH);
    return this.#free(`${limit} ${source}`, limit, wanted, gives, LEAST_SILENCE, now) || hasShare;
  }

  /** Clears the fault of each limit that has room again. */
  review(now: number): void {
    if (this.faults.size === 0) return;
    const { limits, sources } = this.#plan;
    for (const limit of LIMITS) {
      if (!this.faults.get(limit)) continue;
      const excess = () => this.#total[limit] - limits[limit] * ROOMY;
      const overShare = (source: string) =>
        !sources.has(source) || this.#of(source)[limit] > (limits[limit] * ROOMY) / sources.size;
      if (excess() > 0) this.#free(limit, limit, excess(), overShare, LONG_SILENCE, now);
      if (excess() > 0) continue;
      this.faults.delete(limit);
      const message = `there is room for ${NOUNS[limit]} again (limits.${limit} is ${limits[limit]})`;
      this.#receiver.notify('cleared', message, now);
    }
  }

  #of(source: string): Counts {
    let counts = this.#bySource.get(source);
    if (!counts) this.#bySource.set(source, (counts = { devices: 0, series: 0 }));
    return counts;
  }

  #raise(limit: RoomLimit, now: number): void {
    if (this.faults.get(limit)) return;
    this.faults.set(limit, true);
    const [source, most] = [...this.#bySource].reduce(
      (a, b) => (b[1][limit] > a[1][limit] ? b : a),
      ['', { devices: 0, series: 0 }],
    );
    this.#receiver.notify(
      'fault',
      `the gateway has reached ${this.#plan.limits[limit]} ${NOUNS[limit]} (limits.${limit})` +
        `${source && `, with ${most[limit]} from the source "${source}"`}. Those that have been silent longest ` +
        'give way to new ones, which are refused if none can. List your devices under `devices:`, or raise the limit',
      now,
    );
  }

  /** Forgets silent devices until `wanted` of the limit is freed, and returns whether any of it was. */
  #free(
    purpose: string,
    limit: RoomLimit,
    wanted: number,
    gives: (source: string) => boolean,
    silence: number,
    now: number,
  ): boolean {
    if (Math.abs(now - (this.#searched.get(purpose) ?? -Infinity)) < SEARCH_AGAIN_AFTER) return false;
    const leaving: string[] = [];
    for (const device of this.#silentSince(now - silence, gives, now)) {
      const freed = limit === 'devices' ? 1 : device.series.size;
      if (freed === 0) continue;
      this.count(device, -1, -device.series.size);
      this.#devices.delete(device.name);
      leaving.push(device.name);
      if ((wanted -= freed) <= 0) break;
    }
    if (leaving.length > 0) this.#receiver.forget(leaving, now);
    else this.#searched.set(purpose, now);
    return leaving.length > 0;
  }

  /** The devices that may give way, the longest silent first. */
  #silentSince(since: number, gives: (source: string) => boolean, now: number): Occupant[] {
    const silent = [...this.#devices.values()]
      .filter(
        ({ name, admittedBy, named }) => named !== now && gives(admittedBy) && !this.#plan.declared.has(name),
      )
      .map((device) => ({ device, heard: this.#lastHeard(device) }))
      .filter(({ heard }) => heard <= since);
    if (silent.length === 0) return [];
    const watched = this.#receiver.watched();
    return silent
      .filter(({ device }) => !watched.has(device.name))
      .sort((a, b) => a.heard - b.heard || (a.device.name < b.device.name ? -1 : 1))
      .map(({ device }) => device);
  }

  /** The engine's times of arrival come first, since they outlast a restart and follow a step of the clock. */
  #lastHeard({ name, series, named }: Occupant): number {
    let heard = -Infinity;
    for (const property of series.keys())
      heard = Math.max(heard, this.#receiver.latest(name, property)?.arrival ?? -Infinity);
    return heard > -Infinity ? heard : (named ?? heard);
  }
}
