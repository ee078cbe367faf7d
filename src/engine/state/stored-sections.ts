import type { StateChange, StateReader, StateRecord } from '../../model/state.js';

/** Something that is stored as one row. Only its section sets these flags. */
export interface Storable {
  dirty: boolean;
  saved: boolean;
}

export interface SectionSpec<Item> {
  readonly name: string;
  key(item: Item): string;
  /** Whether the item should have a row now. */
  exists(item: Item): boolean;
  value(item: Item): string;
  all(): Iterable<Item>;
}

/** A part of the state that has stored rows of its own. */
export interface StoredPart {
  /** Adds the part's net change since the last call to `changes`. */
  takeChanges(changes: StateChange[]): void;
  records(): Iterable<StateRecord>;
}

const FEW = 256;

/** One kind of stored row. Items are encoded only at a commit, so one that changes often or soon goes is cheap. */
export class Section<Item extends Storable> implements StoredPart {
  readonly #spec: SectionSpec<Item>;
  readonly #sections: StoredSections;
  #touched: Item[] = [];
  #thinAt = FEW;

  constructor(sections: StoredSections, spec: SectionSpec<Item>) {
    this.#sections = sections;
    this.#spec = spec;
  }

  /** The rows of the last commit. Items made from them must have `saved` set. */
  stored(): Iterable<StateRecord> {
    return this.#sections.stored(this.#spec.name);
  }

  touch(item: Item): void {
    if (item.dirty) return;
    if (this.#touched.length >= this.#thinAt) this.#thin();
    item.dirty = true;
    this.#touched.push(item);
    this.#sections.dirty = true;
  }

  takeChanges(changes: StateChange[]): void {
    const spec = this.#spec;
    const section = spec.name;
    const touched = this.#touched;
    if (touched.length === 0) return;
    this.#touched = [];
    this.#thinAt = FEW;
    const gone = new Set<string>();
    for (const item of touched) {
      const { saved } = item;
      item.dirty = false;
      item.saved = spec.exists(item);
      if (saved && !item.saved) gone.add(spec.key(item));
    }
    for (const item of touched) {
      if (!item.saved) continue;
      const key = spec.key(item);
      // A row that went may have come back as another item.
      if (gone.size > 0) gone.delete(key);
      changes.push({ section, key, value: spec.value(item) });
    }
    for (const key of gone) changes.push({ section, key, value: undefined });
  }

  *records(): Iterable<StateRecord> {
    for (const item of this.#spec.all()) {
      if (!this.#spec.exists(item)) continue;
      item.saved = true;
      yield { section: this.#spec.name, key: this.#spec.key(item), value: this.#spec.value(item) };
    }
  }

  /** Forgets the items that have come and gone since the last commit, so that they can be collected early. */
  #thin(): void {
    const touched = this.#touched;
    let kept = 0;
    for (const item of touched)
      if ((item.dirty = item.saved || this.#spec.exists(item))) touched[kept++] = item;
    touched.length = kept;
    this.#thinAt = Math.max(FEW, this.#touched.length * 2);
  }
}

/** All of the engine's stored state. The names of sections, their keys and their values are a stored format. */
export class StoredSections {
  dirty = false;
  readonly #parts: StoredPart[] = [];

  constructor(readonly stored: StateReader) {}

  section<Item extends Storable>(spec: SectionSpec<Item>): Section<Item> {
    const section = new Section(this, spec);
    this.add(section);
    return section;
  }

  add(part: StoredPart): void {
    this.#parts.push(part);
  }

  takeChanges(): StateChange[] {
    const changes: StateChange[] = [];
    for (const part of this.#parts) part.takeChanges(changes);
    this.dirty = false;
    return changes;
  }

  *records(): Iterable<StateRecord> {
    for (const part of this.#parts) yield* part.records();
  }
}
