import { decodeTerm, encodeTerm } from '../../rdf/codec.js';
import type { Term } from '../../rdf/term.js';
import type { LatchMemory, LatchValue } from '../../rete/operators/latch.js';
import type { UndoLog } from './undo-log.js';
import type { StoredSections, Section } from './stored-sections.js';

class Latched implements LatchValue {
  /** Among the live ones, or −1. */
  position = -1;
  dirty = false;
  saved = false;

  constructor(
    readonly value: Term,
    /** Most go within their tick, so a key is spelt only for a commit or a build. */
    private spelling: string | (() => string),
  ) {}

  get key(): string {
    return typeof this.spelling === 'string' ? this.spelling : (this.spelling = this.spelling());
  }
}

/** What NOW, RAND and their kin gave to the rows that are live: the one thing about a row that a rebuild cannot know. */
export class LatchedValues {
  readonly #live: Latched[] = [];
  readonly #undoLog: UndoLog;
  readonly #section: Section<Latched>;
  /** During a build of the network: those that it has not asked for yet. */
  #unclaimed: Map<string, Latched> | undefined = undefined;

  constructor(undoLog: UndoLog, sections: StoredSections) {
    this.#undoLog = undoLog;
    this.#section = sections.section({
      name: 'engine.latch',
      key: (latched) => latched.key,
      exists: (latched) => latched.position >= 0,
      value: (latched) => encodeTerm(latched.value),
      all: () => this.#live,
    });
    for (const { key, value } of this.#section.stored()) {
      const latched = new Latched(decodeTerm(value), key);
      latched.saved = true;
      latched.position = this.#live.push(latched) - 1;
    }
  }

  of(rule: string): LatchMemory {
    return {
      recall: (key, fresh) => this.#recall(() => `${rule} ${key()}`, fresh),
      forget: (latched) => this.#setLive(latched as Latched, false),
    };
  }

  /** Runs a build of the network, and then drops the values that it did not ask for. */
  during(build: () => void): void {
    const unclaimed = new Map(this.#live.map((latched) => [latched.key, latched]));
    this.#unclaimed = unclaimed;
    try {
      build();
    } finally {
      this.#unclaimed = undefined;
    }
    for (const latched of unclaimed.values()) this.#setLive(latched, false);
  }

  #recall(key: () => string, fresh: () => Term): Latched {
    const known = this.#unclaimed?.get(key());
    if (known) {
      this.#unclaimed!.delete(known.key);
      return known;
    }
    const latched = new Latched(fresh(), key);
    this.#setLive(latched, true);
    return latched;
  }

  readonly #setLive = (latched: Latched, live: boolean): void => {
    if (live) {
      latched.position = this.#live.push(latched) - 1;
    } else {
      const last = this.#live.pop()!;
      if (last !== latched) this.#live[(last.position = latched.position)] = last;
      latched.position = -1;
    }
    this.#section.touch(latched);
    this.#undoLog.record(this.#setLive, latched, !live);
  };
}
