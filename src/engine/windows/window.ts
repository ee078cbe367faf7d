import { windowEventIri } from '../../rete/event-iri.js';
import type { QuadRouter } from '../../rete/quad-router.js';
import type { WindowExtent } from '../../sparql/algebra.js';
import { CountedQuads } from '../counted-quads.js';
import type { FreshNames } from '../state/fresh-names.js';
import type { UndoLog } from '../state/undo-log.js';
import type { Section } from '../state/stored-sections.js';
import type { Pages } from './pages.js';
import {
  intervalOf,
  isGraph,
  isObservation,
  quadsOf,
  type Element,
  type WindowEvent,
} from './window-event.js';
import { Timeline } from './timeline.js';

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

/** With every key, so that all phases have one shape, which V8 needs to keep its code for windows. */
export const NO_PHASE: Phase = {
  serial: undefined,
  close: undefined,
  end: undefined,
  always: undefined,
  session: undefined,
  full: undefined,
};

export interface WindowServices {
  readonly undoLog: UndoLog;
  readonly names: FreshNames;
  readonly windows: Section<Window>;
  readonly pages: Pages;
}

export interface ArrivalTimes {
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
  phase = NO_PHASE;
  live = true;
  dirty = false;
  saved = false;
  /** How many events it keeps, shown or not. */
  size = 0;

  protected readonly undoLog: UndoLog;
  protected readonly shown: Timeline<Element>;
  /** That of its newest element. */
  protected serial = 0;
  readonly #services: WindowServices;
  #union: { router: QuadRouter; counts: CountedQuads } | undefined;
  #events: QuadRouter | undefined;

  constructor(
    readonly id: string,
    readonly definition: WindowDefinition<Extent>,
    services: WindowServices,
  ) {
    this.#services = services;
    this.undoLog = services.undoLog;
    this.shown = new Timeline(services.undoLog);
  }

  /** Returns false if the event has missed all its windows. */
  abstract add(event: WindowEvent, arrival: ArrivalTimes): boolean;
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
    this.#services.pages.turn(this);
    for (const element of before) {
      this.setLive(element, false);
      this.place(this.#file(element.serial, element.time + to - from, element.event, element.session));
    }
  }

  /** Feeds a new network. */
  connect(union: QuadRouter | undefined, events: QuadRouter | undefined): void {
    this.#union = union && { router: union, counts: new CountedQuads() };
    this.#events = events;
    for (const element of this.shown.all()) this.#feed(element, 1);
  }

  setPhase(change: Phase): void {
    const before = this.phase;
    this.phase = { ...before, ...change };
    this.#services.windows.touch(this);
    this.undoLog.record(() => (this.phase = before));
  }

  /** Ends it, when no rule uses it any more. */
  close(): void {
    for (const element of this.elements()) this.setLive(element, false);
  }

  protected admit(event: WindowEvent, time: number, session?: string): Element {
    return this.#file((this.serial = ++this.#services.names.count), time, event, session);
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

  protected readonly setLive = (element: Element, live: boolean): void => {
    this.size += live ? 1 : -1;
    this.#services.pages.setLive(element, live);
    this.undoLog.record(this.setLive, element, !live);
  };

  #file(serial: number, time: number, event: WindowEvent, session: string | undefined): Element {
    const page = this.#services.pages.pageFor(this, serial);
    const element = { page, serial, time, event, session };
    this.setLive(element, true);
    return element;
  }

  readonly #feed = (element: Element, weight: 1 | -1): void => {
    const { event, serial, time } = element;
    if (this.#union) {
      const { router, counts } = this.#union;
      if (isObservation(event)) router.feedObservation(event, weight);
      else if (!isGraph(event)) for (const observation of event) router.feedObservation(observation, weight);
      else
        for (const quad of event.quads)
          if (router.mayWant(quad) && counts.change(quad, weight)) router.feed(quad, weight);
    }
    if (this.#events) {
      const [start, end] = intervalOf(event) ?? [0, 0];
      const name = windowEventIri(String(serial).padStart(12, '0'), time - start, time - end);
      for (const [subject, predicate, object] of quadsOf(event))
        this.#events.feed([subject, predicate, object, name], weight);
    }
    this.undoLog.record(this.#feed, element, weight > 0 ? -1 : 1);
  };
}

export function emptyOut(...timelines: Timeline<Element>[]): void {
  for (const timeline of timelines) while (timeline.first) timeline.remove(timeline.first);
}
