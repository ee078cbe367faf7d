import { decodeTerm, encodeTerm } from '../../rdf/codec.js';
import type { Term } from '../../rdf/term.js';
import type { LatchMemory } from '../../rete/planner/context.js';
import type { Journal } from './journal.js';
import type { Ledger, Section } from './ledger.js';

interface Latched {
  readonly key: string;
  readonly value: Term;
  live: boolean;
  /** The last build of the network that asked for it. */
  build: number;
  dirty: boolean;
  saved: boolean;
}

/** What NOW, RAND and their kin gave to the rows that are live: the one thing about a row that a rebuild cannot know. */
export class LatchedValues {
  readonly #values = new Map<string, Latched>();
  readonly #journal: Journal;
  readonly #section: Section<Latched>;
  #build = 0;

  constructor(journal: Journal, ledger: Ledger) {
    this.#journal = journal;
    this.#section = ledger.section({
      name: 'engine.latch',
      key: (latched) => latched.key,
      exists: (latched) => latched.live,
      value: (latched) => encodeTerm(latched.value),
      all: () => this.#values.values(),
    });
    for (const { key, value } of this.#section.stored()) {
      this.#values.set(key, {
        key,
        value: decodeTerm(value),
        live: true,
        build: 0,
        dirty: false,
        saved: true,
      });
    }
  }

  of(rule: string): LatchMemory {
    return {
      recall: (key, fresh) => this.#recall(`${rule} ${key}`, fresh),
      forget: (key) => this.#setLive(this.#values.get(`${rule} ${key}`)!, false),
    };
  }

  /** Runs a build of the network, and then drops the values that it did not ask for. */
  during<Result>(build: () => Result): Result {
    this.#build++;
    const result = build();
    for (const latched of this.#values.values())
      if (latched.build !== this.#build) this.#setLive(latched, false);
    return result;
  }

  #recall(key: string, fresh: () => Term): Term {
    let latched = this.#values.get(key);
    if (!latched) {
      latched = { key, value: fresh(), live: false, build: 0, dirty: false, saved: false };
      this.#setLive(latched, true);
    }
    latched.build = this.#build;
    return latched.value;
  }

  #setLive(latched: Latched, live: boolean): void {
    latched.live = live;
    if (live) this.#values.set(latched.key, latched);
    else this.#values.delete(latched.key);
    this.#section.touch(latched);
    this.#journal.record(() => this.#setLive(latched, !live));
  }
}
