/** The values that people have given to devices' tags with `retegate set`, and when each ends. */
import type { Engine } from '../engine/engine.js';
import type { DerivedEvent } from '../model/derived-event.js';
import { readableDuration } from '../model/duration.js';
import { own } from '../model/json.js';
import { Problem } from '../model/problem.js';
import { normaliseName, type Value } from '../model/reading.js';
import type { StateReader } from '../model/state.js';
import { keyOf, StoredMap } from '../store/stored-map.js';
import type { SettingChange } from './contract.js';

export interface Setting {
  readonly device: string;
  readonly tag: string;
  readonly value: Value;
  readonly by?: string | undefined;
  readonly until?: number | undefined;
  /** The setting with no end that this one interrupts, and that is back when this one runs out. */
  readonly lasting?: Pick<Setting, 'value' | 'by'> | undefined;
  /** The file's value at the time. An edit of that ends the setting. */
  readonly inFile?: Value | undefined;
}

export type SetEvent = Pick<DerivedEvent, 'kind' | 'device' | 'tag' | 'values' | 'by' | 'reason' | 'message'>;

interface Parts {
  readonly engine: Engine;
  /** The tags that the files in force give a device. */
  readonly fileTags: (device: string) => Readonly<Record<string, Value>> | undefined;
  /** Runs the rules up to a time, and takes their events. */
  readonly advance: (to: number) => void;
  readonly emit: (time: number, event: SetEvent) => void;
}

export const storedSettings = (read: StateReader) => new StoredMap<Setting>('gateway.settings', read);

/** The values themselves are facts in the workspace, where a rule or an update may write over them. */
export class Settings {
  readonly state: StoredMap<Setting>;
  readonly #parts: Parts;
  /** When the next setting runs out. */
  nextDue = Infinity;

  constructor(read: StateReader, parts: Parts) {
    this.state = storedSettings(read);
    this.#parts = parts;
    this.#findNextDue();
  }

  /** Gives a tag's present value. A device that has not been heard yet has the values of the files. */
  tag(device: string, tag: string): Value | undefined {
    return own(this.#parts.engine.tags(device), tag) ?? this.#inFile(device, tag);
  }

  /** Throws a `Problem` and changes nothing if the engine has no room for the tag. */
  change({ device, tag: written, value, duration, by }: SettingChange, now: number): void {
    const tag = normaliseName(written);
    const key = keyOf(device, tag);
    const before = this.state.get(key);
    const held = before && this.#holds(before) ? before : undefined;
    if (value === undefined) {
      this.#write({ device, tag, by }, now, 'unset');
      this.state.delete(key);
    } else {
      const until = duration === undefined ? undefined : now + duration;
      const lasting = held?.until === undefined ? held && { value: held.value, by: held.by } : held.lasting;
      const setting = { device, tag, value, by, until, inFile: this.#inFile(device, tag) };
      this.#write(setting, now);
      this.state.set(key, until === undefined ? setting : { ...setting, lasting });
    }
    this.#findNextDue();
  }

  /** Makes the settings that ran out during a stop end at the start, since the rules catch up before anything else. */
  resume(now: number): void {
    this.state.update((each) => ((each.until ?? now) < now ? { ...each, until: now } : each));
    this.#findNextDue();
  }

  /** Ends the settings that run out by `now`, each at its own time among the rules' timers. */
  runUntil(now: number): void {
    while (this.nextDue <= now) {
      const time = this.nextDue;
      this.#parts.advance(time);
      for (const [key, setting] of this.state.entries()) {
        if (setting.until !== time) continue;
        const { device, tag, lasting, inFile } = setting;
        this.state.delete(key);
        if (!this.#holds(setting)) continue;
        this.#write({ device, tag, value: lasting?.value }, time, 'ran out');
        if (lasting) this.state.set(key, { device, tag, inFile, ...lasting });
      }
      this.#findNextDue();
    }
  }

  /** Ends the settings whose tag has been edited in the files. Call it once those are in force. */
  followFiles(now: number): void {
    for (const [key, { device, tag, inFile }] of this.state.entries()) {
      if (this.#inFile(device, tag) === inFile) continue;
      this.state.delete(key);
      this.#write({ device, tag }, now, 'edited');
    }
    this.#findNextDue();
  }

  /** Keeps the time that each setting has left through a step of the clock. */
  shift(by: number): void {
    this.state.update((each) => (each.until === undefined ? each : { ...each, until: each.until + by }));
    this.#findNextDue();
  }

  #write(
    { device, tag, value: given, by, until }: Partial<Setting> & Pick<Setting, 'device' | 'tag'>,
    time: number,
    reason?: keyof typeof ENDINGS,
  ): void {
    const { engine, emit } = this.#parts;
    const was = this.tag(device, tag);
    const outcome = engine.setTag(device, tag, given, time);
    if (!outcome.accepted && reason === undefined) throw new Problem(`nothing was set: ${outcome.reason}`);
    const value = this.tag(device, tag);
    const message = [
      `${tag} of ${device} ${value === undefined ? 'has no value' : `is ${value}`}`,
      until !== undefined && ` for ${readableDuration(until - time)}`,
      was !== undefined && was !== value && ` in place of ${was}`,
      reason && ENDINGS[reason],
      by !== undefined && `, by ${by}`,
    ];
    const values = value === undefined ? {} : { [tag]: value };
    emit(time, { kind: 'set', device, tag, values, by, reason, message: message.filter(Boolean).join('') });
  }

  #holds({ device, tag, value }: Setting): boolean {
    return this.tag(device, tag) === value;
  }

  #inFile(device: string, tag: string): Value | undefined {
    return own(this.#parts.fileTags(device), tag);
  }

  #findNextDue(): void {
    this.nextDue = this.state.values().reduce((due, { until }) => Math.min(due, until ?? due), Infinity);
  }
}

const ENDINGS = {
  unset: ': the setting was taken back',
  'ran out': ': the setting has run out',
  edited: ': the file was edited',
};
