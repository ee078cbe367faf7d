import { decodeTerm, encodeTerm } from '../../rdf/codec.js';
import type { Term } from '../../rdf/term.js';
import type { LatchMemory, LatchValue } from '../../rete/operators/latch.js';
import type { UndoLog } from './undo-log.js';
import type { StoredSections, Section } from './stored-sections.js';

class Latched implements LatchValue {
  /** The value's index among the live values, or −1. */
  position = -1;
  dirty = false;
  saved = false;

  constructor(
    readonly value: Term,
    /** Most values go within their tick, so the key is worked out only when a commit or a rebuild needs it. */
    private spelling: string | (() => string),
  ) {}

  get key(): string {
    return typeof this.spelling === 'string' ? this.spelling : (this.spelling = this.spelling());
  }
}

/** Stores the values that NOW, RAND and the like gave to live rows, since a rebuild could not compute them again. */
export class LatchedValues {
  readonly #live: Latched[] = [];
  readonly #undoLog: UndoLog;
  readonly #section: Section<Latched>;
  /** While the network is being built, this holds the values that it has not asked for yet. */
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
