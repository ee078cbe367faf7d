/** How spans are stored: one row for each span and one for each page, so that a commit writes only the newest pieces. */
import type { StateChange, StateRecord } from '../../model/state.js';
import { decodeTerm, encodeTerm } from '../../rdf/codec.js';
import type { Term } from '../../rdf/term.js';
import type { StoredPart, StoredSections } from '../state/stored-sections.js';
import type { Course } from './course.js';
import { parseDefinition } from './definition.js';
import type { Page } from './pieces.js';

export const SPAN_SECTIONS = ['engine.span', 'engine.spanPage'] as const;
const [SPANS, PAGES] = SPAN_SECTIONS;
const NO_CELLS: readonly number[] = [];

export interface StoredSpan {
  readonly subject: Term;
  readonly part: Term;
  course: Course | undefined;
  /** The course as of the last commit. */
  saved: Course | undefined;
}

type Head = [
  definition: string,
  time: number,
  began: number | null,
  value: number,
  standing: number | null,
  carried: number,
  day: number | null,
];

const keyOf = ({ subject, part }: StoredSpan) => JSON.stringify([encodeTerm(subject), encodeTerm(part)]);

/** Adds the rows that turn the span's `before` into its present course. */
function addChanges(span: StoredSpan, before: Course | undefined, changes: StateChange[]): void {
  const { course } = span;
  if (course === before) return;
  const key = keyOf(span);
  const head = course && [
    course.definition.text,
    course.time,
    course.began,
    course.value,
    course.standing,
    course.carried,
    course.day,
  ];
  changes.push({ section: SPANS, key, value: head && JSON.stringify(head) });
  const old = new Map(before?.pages.map((page) => [page.id, page]));
  for (const page of course?.pages ?? []) {
    if (old.get(page.id) !== page)
      changes.push({ section: PAGES, key: `${key} ${page.id}`, value: page.cells.join(' ') });
    old.delete(page.id);
  }
  for (const id of old.keys()) changes.push({ section: PAGES, key: `${key} ${id}`, value: undefined });
}

export class SpanRows<Span extends StoredSpan> implements StoredPart {
  readonly #sections: StoredSections;
  readonly #all: () => Iterable<Span>;
  readonly #onGone: (span: Span) => void;
  readonly #touched = new Set<Span>();

  /** `onGone` is told of a span that has no course, once it has no rows either. */
  constructor(sections: StoredSections, all: () => Iterable<Span>, onGone: (span: Span) => void) {
    this.#sections = sections;
    this.#all = all;
    this.#onGone = onGone;
    sections.add(this);
  }

  *restore(): Iterable<[subject: Term, part: Term, course: Course]> {
    const pagesOf = new Map<string, Page[]>();
    for (const { key, value } of this.#sections.stored(PAGES)) {
      const space = key.lastIndexOf(' ');
      const pages = pagesOf.get(key.slice(0, space)) ?? [];
      pages.push({ id: Number(key.slice(space)), cells: value.split(' ').map(Number) });
      pagesOf.set(key.slice(0, space), pages);
    }
    for (const { key, value: head } of this.#sections.stored(SPANS)) {
      const [subject, part] = (JSON.parse(key) as string[]).map((text) => decodeTerm(text));
      const [text, time, began, value, standing, carried, day] = JSON.parse(head) as Head;
      const pages = (pagesOf.get(key) ?? []).sort((a, b) => a.id - b.id);
      const course = {
        definition: parseDefinition(text)!,
        pages,
        time,
        began: began ?? undefined,
        value,
        standing: standing ?? undefined,
        carried,
        day: day ?? undefined,
      };
      yield [subject!, part!, course];
    }
  }

  touch(span: Span): void {
    this.#touched.add(span);
    this.#sections.dirty = true;
  }

  /** Lets go of the pages of the last commit. Their ids are enough for the next to replace or delete their rows. */
  releaseSaved(span: Span): void {
    span.saved &&= { ...span.saved, pages: span.saved.pages.map(({ id }) => ({ id, cells: NO_CELLS })) };
  }

  takeChanges(changes: StateChange[]): void {
    for (const span of this.#touched) {
      addChanges(span, span.saved, changes);
      span.saved = span.course;
      if (!span.course) this.#onGone(span);
    }
    this.#touched.clear();
  }

  *records(): Iterable<StateRecord> {
    for (const span of this.#all()) {
      const rows: StateChange[] = [];
      addChanges(span, undefined, rows);
      span.saved = span.course;
      yield* rows as StateRecord[];
    }
  }
}
