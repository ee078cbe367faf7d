import type { Value } from '../../model/reading.js';
import { deviceQuads } from '../../rdf/lift.js';
import { observe, resultOf, tripleCount, triplesOf, type Observation } from '../../rdf/observation.js';
import { sameTerm, type Quad, type Term } from '../../rdf/term.js';
import { deviceIri, propertyIri, rg, streamIri } from '../../rdf/vocabulary.js';
import { sameRow } from '../../rete/row.js';
import type { EventReading, InputEvent, LatestReading } from '../contract.js';
import type { Holding } from './holding.js';
import { observationName, observationNamed } from './fresh-names.js';
import { Heap } from './heap.js';
import type { UndoLog } from './undo-log.js';
import type { StoredSections, Section } from './stored-sections.js';
import type { QuadListener, Workspace } from './workspace.js';

interface Latest extends LatestReading {
  readonly observation: Observation;
  /** Under `keep: latest`, this keeps the reading's triples in the workspace. */
  readonly holding: Holding | undefined;
  readonly until: number;
}

interface Device {
  readonly name: string;
  readonly iri: Term;
  /** The source on which the device was last heard since this start. */
  source: string | undefined;
  readonly series: Map<string, LatestOfSeries>;
}

/** The latest reading of one property of one device. */
export class LatestOfSeries {
  latest: Latest | undefined = undefined;
  position = -1;
  dirty = false;
  saved = false;
  readonly iri: Term;
  readonly key: string;
  /** The stream IRIs by which a window may name the property. */
  readonly streams: readonly string[];
  readonly #section: Section<LatestOfSeries>;

  constructor(
    readonly device: Device,
    readonly property: string,
    section: Section<LatestOfSeries>,
  ) {
    this.iri = propertyIri(property);
    this.streams = [this.iri.value];
    this.key = JSON.stringify([device.name, property]);
    this.#section = section;
  }

  observe(subject: Term, reading: EventReading): Observation {
    return observe(subject, this.device.iri, this.iri, reading);
  }

  noteLoss(): void {
    this.#section.touch(this);
  }
}

/** `held` has a bit for each of the observation's quads that is in the workspace; `until` is 0 once it has expired. */
type Stored = [
  value: Value,
  time: number,
  arrival: number,
  carried: 0 | 1,
  source: string,
  observation: string,
  held: number,
  until: number | null,
  unit?: string,
];

/** The last reading of every device and property. The graph `rg:latest` is made from these, and is not stored. */
export class LatestReadings {
  /** Is told of changes to `rg:latest`. It is left unset while no rule reads that graph. */
  listener: QuadListener | undefined = undefined;

  /** Is called at a device's first reading. */
  onNewDevice: (name: string) => void = () => {};

  /** About how much memory the texts of the latest readings take. */
  textBytes = 0;

  readonly #devices = new Map<string, Device>();
  readonly #expiring = new Heap<LatestOfSeries>((a, b) => a.latest!.until < b.latest!.until);
  readonly #gateway: string;
  readonly #workspace: Workspace;
  readonly #undoLog: UndoLog;
  readonly #section: Section<LatestOfSeries>;

  constructor(gateway: string, workspace: Workspace, undoLog: UndoLog, sections: StoredSections) {
    this.#gateway = gateway;
    this.#workspace = workspace;
    this.#undoLog = undoLog;
    this.#section = sections.section({
      name: 'engine.reading',
      key: (series) => series.key,
      exists: (series) => series.latest !== undefined,
      value: ({ latest }) => JSON.stringify(encode(latest!)),
      all: () => this.#allSeries(),
    });
    for (const { key, value } of this.#section.stored()) {
      this.#restore(this.series(...(JSON.parse(key) as [string, string])), JSON.parse(value) as Stored);
    }
  }

  /** How many series there are. */
  get size(): number {
    let size = 0;
    for (const { series } of this.#devices.values()) size += series.size;
    return size;
  }

  get(device: string, property: string): LatestReading | undefined {
    return this.#devices.get(device)?.series.get(property)?.latest;
  }

  hasHeard(device: string): boolean {
    for (const { latest } of this.#devices.get(device)?.series.values() ?? []) if (latest) return true;
    return false;
  }

  *all(): Iterable<LatestReading> {
    for (const { latest } of this.#allSeries()) {
      if (!latest) continue;
      const { device, property, value, time, unit, source, arrival, carried, expired } = latest;
      yield { device, property, value, time, unit, source, arrival, carried, expired };
    }
  }

  *quads(): Iterable<Quad> {
    for (const series of this.#allSeries())
      if (series.latest?.expired === false) yield latestQuad(series, series.latest);
  }

  series(name: string, property: string): LatestOfSeries {
    let device = this.#devices.get(name);
    if (!device) {
      device = { name, iri: deviceIri(this.#gateway, name), source: undefined, series: new Map() };
      this.#devices.set(name, device);
      this.#undoLog.record(() => this.#devices.delete(name));
    }
    let series = device.series.get(property);
    if (!series) device.series.set(property, (series = new LatestOfSeries(device, property, this.#section)));
    return series;
  }

  /** Makes a reading the latest of its series. With `hold`, its triples stay in the workspace until the next. */
  replace(
    series: LatestOfSeries,
    reading: EventReading,
    observation: Observation,
    { source, retained }: Pick<InputEvent, 'source' | 'retained'>,
    now: number,
    hold: boolean,
  ): void {
    if (series.device.source !== source) this.#introduce(series.device, source);
    if (series.latest?.holding) this.#workspace.release(series.latest.holding);
    this.#change(series, {
      device: series.device.name,
      property: series.property,
      value: reading.value,
      time: reading.time,
      unit: reading.unit,
      source,
      arrival: retained ? lastHeard(series.latest, reading, now) : now,
      carried: reading.carried ?? false,
      expired: false,
      observation,
      holding: hold ? this.#workspace.holdObservation(observation, series) : undefined,
      until: reading.expire === undefined ? Infinity : now + reading.expire,
    });
  }

  nextDue(): number {
    return this.#expiring.first?.latest!.until ?? Infinity;
  }

  expire(time: number): void {
    while (this.nextDue() <= time) {
      const series = this.#expiring.first!;
      const latest = series.latest!;
      if (latest.holding) this.#workspace.release(latest.holding);
      this.#change(series, { ...latest, expired: true, holding: undefined, until: Infinity });
    }
  }

  shift(by: number): void {
    for (const series of this.#allSeries()) {
      const { latest } = series;
      if (latest) this.#change(series, { ...latest, arrival: latest.arrival + by, until: latest.until + by });
    }
  }

  /** Forgets the devices that are `unwanted`. Each is unknown until it is heard again. */
  forget(unwanted: (device: { readonly name: string; readonly iri: Term }) => boolean): void {
    const devices = [...this.#devices.values()].filter(unwanted);
    if (devices.length === 0) return;
    const iris = new Set(devices.map(({ iri }) => iri.value));
    for (const device of devices) {
      for (const series of device.series.values()) {
        if (series.latest?.holding) this.#workspace.release(series.latest.holding);
        this.#change(series, undefined);
      }
      for (const quad of deviceQuads(this.#gateway, device.name)) this.#workspace.delete(quad);
      this.#devices.delete(device.name);
      this.#undoLog.record(() => this.#devices.set(device.name, device));
    }
    for (const quad of this.#workspace.where(([s, p]) => sameTerm(p, rg.source) && iris.has(s.value)))
      this.#workspace.delete(quad);
  }

  #introduce(device: Device, source: string): void {
    const before = device.source;
    device.source = source;
    this.#undoLog.record(() => (device.source = before));
    // Only a new device gets these facts. A rule may have deleted a known one's, and a restart must not undo that.
    const known = [...device.series.values()].flatMap((series) => series.latest?.source ?? []);
    if (known.length === 0) {
      for (const quad of deviceQuads(this.#gateway, device.name)) this.#workspace.state(quad);
      this.onNewDevice(device.name);
    }
    this.#workspace.state([device.iri, rg.source, streamIri(source), rg.gateway]);
  }

  readonly #change = (series: LatestOfSeries, latest: Latest | undefined): void => {
    const before = series.latest;
    this.#place(series, latest);
    this.#section.touch(series);
    this.#undoLog.record(this.#change, series, before);
  };

  #place(series: LatestOfSeries, latest: Latest | undefined): void {
    if (this.listener) {
      const before = series.latest?.expired === false ? latestQuad(series, series.latest) : undefined;
      const after = latest?.expired === false ? latestQuad(series, latest) : undefined;
      if (!before || !after || !sameRow(before, after)) {
        // The new value comes before the old one goes, so that no OPTIONAL is without a match in between.
        if (after) this.listener(after, 1);
        if (before) this.listener(before, -1);
      }
    }
    this.textBytes += textBytesOf(latest) - textBytesOf(series.latest);
    series.latest = latest;
    if (latest && latest.until < Infinity) this.#expiring.place(series);
    else this.#expiring.remove(series);
  }

  #restore(series: LatestOfSeries, stored: Stored): void {
    const [value, time, arrival, carried, source, name, held, until, unit] = stored;
    const reading = { device: series.device.name, property: series.property, value, time, unit };
    const observation = series.observe(observationNamed(name), reading);
    const kept = triplesOf(observation).filter((_, index) => held & (1 << index));
    series.saved = true;
    this.#place(series, {
      ...reading,
      source,
      arrival,
      carried: carried === 1,
      expired: until === 0,
      observation,
      holding: held === 0 ? undefined : this.#workspace.hold(kept, series),
      until: until || Infinity,
    });
  }

  *#allSeries(): Iterable<LatestOfSeries> {
    for (const device of this.#devices.values()) yield* device.series.values();
  }
}

const BEYOND_LATIN_1 = /[\u0100-\uffff]/;

/** V8 takes two bytes for each character of a text that is not all Latin-1. */
function textBytesOf(latest: Latest | undefined): number {
  const text = latest?.value;
  return typeof text === 'string' ? text.length * (BEYOND_LATIN_1.test(text) ? 2 : 1) : 0;
}

/** A retained reading proves no life, except at the time that it carries. */
function lastHeard(before: Latest | undefined, { carried, time }: EventReading, now: number): number {
  if (!carried) return before?.arrival ?? now;
  return Math.max(before?.arrival ?? time, Math.min(time, now));
}

function latestQuad(series: LatestOfSeries, latest: Latest): Quad {
  return [series.device.iri, series.iri, resultOf(latest.observation), rg.latest];
}

function encode(latest: Latest): Stored {
  const { value, time, arrival, source, observation, holding, unit } = latest;
  const held = holding ? heldBits(observation, holding) : 0;
  const [carried, until] = [latest.carried ? 1 : 0, latest.expired ? 0 : latest.until] as const;
  const stored: Stored = [
    value,
    time,
    arrival,
    carried,
    source,
    observationName(observation[0]),
    held,
    until,
  ];
  if (unit !== undefined) stored.push(unit);
  return stored;
}

function heldBits(observation: Observation, holding: Holding): number {
  if (holding.observation) return 2 ** tripleCount(observation) - 1;
  const present = holding.quads();
  return triplesOf(observation).reduce(
    (bits, quad, index) => (present.some((each) => sameRow(each, quad)) ? bits | (1 << index) : bits),
    0,
  );
}
