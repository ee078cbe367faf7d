import type { DerivedEvent } from '../model/derived-event.js';
import type { StateChange, StateRecord } from '../model/state.js';
import type { StoredEvent, StoredReading } from '../store/commit.js';
import type { Store } from '../store/store.js';
import type { Log } from '../host/log.js';
import type { KeptEvent, SourceEvent, SourceStreams } from './source-streams.js';

/** Hears of things after their commit, in order. It may look at the gateway, but must give it no input. */
export interface GatewayListener {
  events?(events: readonly DerivedEvent[]): void;
  readings?(readings: readonly StoredReading[]): void;
  /** The events that a source gave and the rules took, and those that it passes on. */
  sourceEvents?(source: string, events: readonly KeptEvent[]): void;
}

/** A part of the gateway that keeps rows of state. */
export interface Durable {
  takeChanges(): StateChange[];
  snapshot(): Iterable<StateRecord>;
}

/** What the ticks since the last commit have produced, and may not be seen outside until the next. */
class Group {
  readonly stored: StoredEvent[] = [];
  readonly announced: DerivedEvent[] = [];
  readonly readings: StoredReading[] = [];
  readonly sourceEvents: SourceEvent[] = [];
  /** In the order of arrival. */
  readonly acknowledgements: (() => void)[] = [];

  get size(): number {
    const { announced, readings, sourceEvents, acknowledgements } = this;
    return announced.length + readings.length + sourceEvents.length + acknowledgements.length;
  }

  announce(listener: GatewayListener, bySource: ReadonlyMap<string, readonly KeptEvent[]>): void {
    if (this.readings.length > 0) listener.readings?.(this.readings);
    for (const [source, events] of bySource) listener.sourceEvents?.(source, events);
    if (this.announced.length > 0) listener.events?.(this.announced);
  }
}

/** Keeps the order on which the promises rest: first the disk, then senders and listeners. */
export class Committer {
  group = new Group();
  /** What nobody listens for is not gathered. */
  wanted = { readings: false, sourceEvents: false };
  readonly #store: Store;
  readonly #streams: SourceStreams;
  readonly #log: Log;
  #listeners: readonly GatewayListener[] = [];

  constructor(store: Store, streams: SourceStreams, log: Log) {
    this.#streams = streams;
    this.#store = store;
    this.#log = log;
  }

  /** Returns the function that ends it. */
  listen(listener: GatewayListener): () => void {
    this.#setListeners([...this.#listeners, listener]);
    return () => this.#setListeners(this.#listeners.filter((other) => other !== listener));
  }

  /** A disk that fails holds nothing up: the store keeps in memory what it could not write. */
  commit(time: number, parts: readonly Durable[]): void {
    const { group } = this;
    this.group = new Group();
    const bySource = this.#streams.keep(group.sourceEvents, time);
    const state = parts.flatMap((part) => part.takeChanges());
    this.#store.commit({ time, state, events: group.stored, readings: group.readings }, function* () {
      for (const part of parts) yield* part.snapshot();
    });
    for (const acknowledge of group.acknowledgements) acknowledge();
    for (const listener of this.#listeners) {
      try {
        group.announce(listener, bySource);
      } catch (error) {
        this.#log.error({ err: error }, 'a listener failed');
      }
    }
  }

  #setListeners(listeners: readonly GatewayListener[]): void {
    this.#listeners = listeners;
    this.wanted = {
      readings: listeners.some((listener) => 'readings' in listener),
      sourceEvents: listeners.some((listener) => 'sourceEvents' in listener),
    };
  }
}
