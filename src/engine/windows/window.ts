import type { Quad } from '../../rdf/term.js';
import { eventIri } from '../../rete/event-iri.js';
import type { Router } from '../../rete/router.js';
import type { WindowExtent } from '../../sparql/algebra.js';
import { CountedQuads } from '../counted-quads.js';
import type { Journal } from '../state/journal.js';
import type { Section } from '../state/ledger.js';
import type { StreamEvent } from './stream-event.js';
import { Timeline } from './timeline.js';

/** An event's place in one window. */
export interface Element {
  readonly window: Window;
  readonly serial: number;
  readonly time: number;
  readonly event: StreamEvent;
  /** The key of its session, in a session window. */
  readonly session: string | undefined;
  live: boolean;
  dirty: boolean;
  saved: boolean;
}

export interface WindowDefinition<Extent extends WindowExtent = WindowExtent> {
  /** A stream's or a property's IRI; empty for every source. */
  readonly stream: string;
  readonly extent: Extent;
}

/** What a window must know, besides its elements, to go on after a restart. */
export interface Phase {
  /** No element that came after this one has been reported. */
  readonly serial?: number;
  /** The next close of a stepped window, and the end of the last. */
  readonly close?: number;
  readonly end?: number;
  /** Whether any rule wants its empty reports. */
  readonly always?: boolean;
  /** The session last reported. */
  readonly session?: string;
  /** Whether it has met its limit, and that has been said. */
  readonly full?: boolean;
}

export interface WindowServices {
  readonly journal: Journal;
  readonly nextSerial: () => number;
  readonly windows: Section<Window>;
  readonly elements: Section<Element>;
}

export interface Arrival {
  readonly now: number;
  /** The event's own time. */
  readonly time: number;
  /** Too old for any window but a LATE one. */
  readonly stale: boolean;
}

/**
 * The network sees a window's `shown` events: for one that reports at intervals, those of its last report. Events
 * enter and leave only then, so a report costs what has changed, and a rebuilt network holds the last report.
 */
export abstract class Window<Extent extends WindowExtent = WindowExtent> {
  phase: Phase = {};
  live = true;
  dirty = false;
  saved = false;
  /** How many events it keeps, shown or not. */
  size = 0;

  protected readonly journal: Journal;
  protected readonly shown: Timeline<Element>;
  /** That of its newest element. */
  protected serial = 0;
  readonly #services: WindowServices;
  #union: { router: Router; counts: CountedQuads } | undefined;
  #events: Router | undefined;

  constructor(
    readonly id: string,
    readonly definition: WindowDefinition<Extent>,
    services: WindowServices,
  ) {
    this.#services = services;
    this.journal = services.journal;
    this.shown = new Timeline(services.journal);
  }

  /** Returns false if the event has missed all its windows. */
  abstract add(event: StreamEvent, arrival: Arrival): boolean;
  /** When `run` must next be called; −Infinity for at once. */
  abstract nextDue(): number;
  /** Moves on to `time`: one report, or for a sliding window all the exits. */
  abstract run(time: number): void;
  abstract elements(): Element[];
  /** Puts an element where it belongs, and does no more. They come in order of arrival. */
  protected abstract place(element: Element): void;
  /** Takes away the element that can best be spared. */
  abstract dropOldest(): void;
  /** Takes every element out of its place. */
  protected abstract unplaceAll(): void;

  get isEmpty(): boolean {
    return this.shown.size === 0;
  }

  restore(elements: Element[]): void {
    for (const element of elements.sort((a, b) => a.serial - b.serial)) this.place(element);
    this.size = elements.length;
    this.serial = Math.max(this.phase.serial ?? 0, elements.at(-1)?.serial ?? 0);
  }

  /** After a step of the clock, which must be followed by a rebuild: every event keeps its age. */
  step(from: number, to: number): void {
    const before = this.elements().sort((a, b) => a.serial - b.serial);
    this.unplaceAll();
    for (const element of before) {
      this.setLive(element, false);
      const moved = { ...element, time: element.time + to - from, dirty: false, saved: false };
      this.setLive(moved, true);
      this.place(moved);
    }
  }

  /** Feeds a new network. */
  connect(union: Router | undefined, events: Router | undefined): void {
    this.#union = union && { router: union, counts: new CountedQuads() };
    this.#events = events;
    for (const element of this.shown.all()) this.#feed(element, 1);
  }

  setPhase(change: Phase): void {
    const before = this.phase;
    this.phase = { ...before, ...change };
    this.#services.windows.touch(this);
    this.journal.record(() => (this.phase = before));
  }

  /** Ends it, when no rule uses it any more. */
  close(): void {
    for (const element of this.elements()) this.setLive(element, false);
  }

  protected admit(event: StreamEvent, time: number, session?: string): Element {
    const element = {
      window: this,
      serial: (this.serial = this.#services.nextSerial()),
      time,
      event,
      session,
      live: false,
      dirty: false,
      saved: false,
    };
    this.setLive(element, true);
    return element;
  }

  protected show(element: Element): void {
    this.shown.add(element);
    this.#feed(element, 1);
  }

  /** Removes the first of the shown events for good. */
  protected retireFirst(): void {
    const element = this.shown.first!;
    this.shown.remove(element);
    this.#feed(element, -1);
    this.setLive(element, false);
  }

  /** Removes an event that is not shown, for good. */
  protected discard(element: Element, from: Timeline<Element>): void {
    from.remove(element);
    this.setLive(element, false);
  }

  protected setLive(element: Element, live: boolean): void {
    element.live = live;
    this.size += live ? 1 : -1;
    this.#services.elements.touch(element);
    this.journal.record(() => this.setLive(element, !live));
  }

  #feed(element: Element, weight: 1 | -1): void {
    const { quads, observations, interval } = element.event;
    if (this.#union) {
      const { router, counts } = this.#union;
      for (const quad of quads) {
        if (observations || (router.mayWant(quad) && counts.change(quad, weight))) router.feed(quad, weight);
      }
    }
    if (this.#events) {
      const [start, end] = interval ?? [0, 0];
      const name = eventIri(
        `${this.id}.${String(element.serial).padStart(12, '0')}`,
        element.time - start,
        element.time - end,
      );
      for (const quad of quads) this.#events.feed([quad[0], quad[1], quad[2], name] satisfies Quad, weight);
    }
    this.journal.record(() => this.#feed(element, weight > 0 ? -1 : 1));
  }
}

export function emptyOut(...timelines: Timeline<Element>[]): void {
  for (const timeline of timelines) while (timeline.first) timeline.remove(timeline.first);
}
