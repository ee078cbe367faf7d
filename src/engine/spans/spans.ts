/**
 * The memory behind alerts' spans, such as `avg(light, 5m)`. Like timers, spans are driven by rules, through triples. A
 * span has a subject and a part, which are the first two terms of each:
 *
 * - A fact in `rg:alertState` whose object has the datatype `rg:span` defines the span, for as long as it is there.
 * - A triple that is inserted into `rg:spanInput` gives it a number, or "unknown" to end the value that stands, or "now"
 *   to bring its figure up to date.
 * - `rg:figures` has its figure: a double, or the time at which it will be full while it is still filling.
 *
 * Figures are not stored, so a span that moves while no reading comes writes nothing to the disk.
 */
import { sameTerm, type Quad, type Term } from '../../rdf/term.js';
import { rg } from '../../rdf/vocabulary.js';
import { datumOf } from '../../rdf/xsd/datum.js';
import { dateTimeLiteral, doubleLiteral } from '../../rdf/xsd/literals.js';
import { isNumeric, toDouble } from '../../rdf/xsd/numbers.js';
import { TermMap } from '../../rete/row-map.js';
import { Heap } from '../state/heap.js';
import type { Holding } from '../state/holding.js';
import type { StoredSections } from '../state/stored-sections.js';
import type { UndoLog } from '../state/undo-log.js';
import type { Workspace } from '../state/workspace.js';
import {
  coarsened,
  figureAt,
  fillsUntil,
  newCourse,
  nextChange,
  onDayOf,
  shifted,
  withValue,
  type Course,
} from './course.js';
import { parseDefinition } from './definition.js';
import type { FirstReleaseSpans } from './first-release.js';
import { SpanRows, type StoredSpan } from './span-rows.js';

/** A span's figure, the holding that keeps it in the workspace, and the time at which it must be renewed. */
interface Shown {
  readonly figure: Term | undefined;
  readonly holding: Holding | undefined;
  readonly due: number;
}

interface Span extends StoredSpan {
  shown: Shown;
  position: number;
}

/** A span of up to this many pages gains nothing from being coarsened. */
const FEW_PAGES = 3;

const NOTHING: Shown = { figure: undefined, holding: undefined, due: Infinity };

const pagesOf = ({ course }: Span) => course?.pages.length ?? 0;

export const definesSpan = (quad: Quad) =>
  quad[2].datatype === rg.span.value && sameTerm(quad[3], rg.alertState);

function figureTerm(course: Course, time: number): Term | undefined {
  const full = fillsUntil(course, time);
  if (full !== undefined) return dateTimeLiteral(full);
  const figure = figureAt(course, time);
  // Adding 0 turns −0 into 0.
  return figure !== undefined && Number.isFinite(figure) ? doubleLiteral(figure + 0) : undefined;
}

export class Spans {
  /** While a program is being loaded: what a span that is defined now may carry on from. */
  inherited: FirstReleaseSpans | undefined = undefined;

  readonly #byPart = new TermMap<TermMap<Span>>();
  readonly #moving = new Heap<Span>((a, b) => a.shown.due < b.shown.due);
  readonly #timezone: () => string;
  readonly #workspace: Workspace;
  readonly #undoLog: UndoLog;
  readonly #rows: SpanRows<Span>;

  /** `clock` is the engine's time at the last commit. Each figure is restored as rules had last seen it by then. */
  constructor(
    timezone: () => string,
    clock: number,
    workspace: Workspace,
    undoLog: UndoLog,
    sections: StoredSections,
  ) {
    this.#timezone = timezone;
    this.#workspace = workspace;
    this.#undoLog = undoLog;
    this.#rows = new SpanRows(
      sections,
      () => this.#all(),
      (span) => this.#forget(span),
    );
    for (const [subject, part, course] of this.#rows.restore()) {
      const span = this.#spanFor(subject, part);
      span.course = span.saved = course;
      let { time } = course;
      for (let next = time; next <= clock; next = nextChange(course, next, timezone())) time = next;
      this.#show(span, course, time);
    }
  }

  get any(): boolean {
    return this.#byPart.size > 0;
  }

  /** Begins the span that a fact defines. A span that is defined so already goes on. */
  define([subject, part, { value: text }]: Quad, now: number): void {
    const definition = parseDefinition(text);
    if (!definition) return;
    const span = this.#spanFor(subject, part);
    if (span.course?.definition.text === text) return;
    const course = newCourse(definition, now, this.#timezone());
    this.#show(span, this.inherited?.carryOn(subject, part, course) ?? course, now);
  }

  drop([subject, part, { value: text }]: Quad): void {
    const span = this.#byPart.get(part)?.get(subject);
    if (span?.course?.definition.text !== text) return;
    if (span.shown.holding) this.#workspace.release(span.shown.holding);
    this.#change(span, undefined, NOTHING);
  }

  /** Takes a triple of `rg:spanInput`. One for a span that is not defined is ignored. */
  input([subject, part, object]: Quad, now: number): void {
    const span = this.#byPart.get(part)?.get(subject);
    if (!span?.course) return;
    const datum = datumOf(object);
    const zone = this.#timezone();
    const course =
      datum === 'now'
        ? onDayOf(span.course, now, zone)
        : withValue(span.course, isNumeric(datum) ? toDouble(datum) : undefined, now, zone);
    if (course !== span.course) this.#show(span, course, now);
    // A restart must know that the figure was renewed between two of its steps, so that time is stored.
    else if (!sameTerm(figureTerm(course, now), span.shown.figure))
      this.#show(span, { ...course, time: now }, now);
  }

  nextDue(): number {
    return this.#moving.first?.shown.due ?? Infinity;
  }

  /** Renews the figures that are due. */
  run(time: number): void {
    while (this.nextDue() <= time) this.#show(this.#moving.first!, this.#moving.first!.course!, time);
  }

  /** Follows a clock that was moved `by` so much, to `now`. No time passes in a span, but `today` may be another day. */
  step(by: number, now: number): void {
    for (const span of this.#all()) {
      if (span.course)
        this.#show(span, { ...onDayOf(shifted(span.course, by), now, this.#timezone()), time: now }, now);
    }
  }

  /** Counts the spans, their pages, and the large spans, which `coarsen` can make smaller. */
  sizes(): { spans: number; pages: number; large: number } {
    const sizes = { spans: 0, pages: 0, large: 0 };
    for (const span of this.#all()) {
      sizes.spans++;
      sizes.pages += pagesOf(span);
      if (pagesOf(span) > FEW_PAGES) sizes.large++;
    }
    return sizes;
  }

  /** Frees memory by merging the pieces of the `count` largest spans. */
  coarsen(count: number, now: number): void {
    const large = [...this.#all()].filter((span) => pagesOf(span) > FEW_PAGES);
    for (const span of large.sort((a, b) => pagesOf(b) - pagesOf(a)).slice(0, count)) {
      this.#rows.releaseSaved(span);
      this.#show(span, coarsened(span.course!, now), now);
    }
  }

  #show(span: Span, course: Course, time: number): void {
    const figure = figureTerm(course, time);
    let { holding } = span.shown;
    if (!sameTerm(figure, span.shown.figure)) {
      // The new figure comes before the old one goes, so that no OPTIONAL is without a match in between.
      const old = holding;
      holding = figure && this.#workspace.hold([[span.subject, span.part, figure, rg.figures]]);
      if (old) this.#workspace.release(old);
    }
    this.#change(span, course, { figure, holding, due: nextChange(course, time, this.#timezone()) });
  }

  #change(span: Span, course: Course | undefined, shown: Shown): void {
    const before = [span.course, span.shown] as const;
    if (course !== span.course) this.#rows.touch(span);
    span.course = course;
    span.shown = shown;
    if (shown.due < Infinity) this.#moving.place(span);
    else this.#moving.remove(span);
    this.#undoLog.record(() => this.#change(span, ...before));
  }

  #spanFor(subject: Term, part: Term): Span {
    const spans = this.#byPart.get(part) ?? this.#byPart.set(part, new TermMap());
    return (
      spans.get(subject) ??
      spans.set(subject, { subject, part, course: undefined, saved: undefined, shown: NOTHING, position: -1 })
    );
  }

  #forget({ subject, part }: Span): void {
    const spans = this.#byPart.get(part)!;
    spans.delete(subject);
    if (spans.size === 0) this.#byPart.delete(part);
  }

  *#all(): Iterable<Span> {
    for (const spans of this.#byPart.values()) yield* spans.values();
  }
}
