import { decodeTerm, encodeTerm } from '../../rdf/codec.js';
import type { Term } from '../../rdf/term.js';
import type { LatchMemory, LatchValue } from '../../rete/operators/latch.js';
import type { UndoLog } from './undo-log.js';
import type { StoredSections, Section } from './stored-sections.js';

class Latched implements LatchValue {
  /** The value's index among its rule's live values, or −1. */
  position = -1;
  dirty = false;
  saved = false;

  constructor(
    readonly value: Term,
    /** The live values of its rule. */
    readonly peers: Latched[],
    /** Most values go within their tick, so the key is worked out only when a commit or a rebuild needs it. */
    private spelling: string | (() => string),
  ) {}

  get key(): string {
    return typeof this.spelling === 'string' ? this.spelling : (this.spelling = this.spelling());
  }
}

/** Stores the values that NOW, RAND and the like gave to live rows, since a rebuild could not compute them again. */
export class LatchedValues {
  readonly #live = new Map<string, Latched[]>();
  readonly #undoLog: UndoLog;
  readonly #section: Section<Latched>;
  /** While nodes are filled or a tick is undone, this holds the values that the nodes have not asked for yet. */
  #unclaimed: Map<string, Latched> | undefined = undefined;

  constructor(undoLog: UndoLog, sections: StoredSections) {
    this.#undoLog = undoLog;
    this.#section = sections.section({
      name: 'engine.latch',
      key: (latched) => latched.key,
      exists: (latched) => latched.position >= 0,
      value: (latched) => encodeTerm(latched.value),
      all: () => [...this.#live.values()].flat(),
    });
    for (const { key, value } of this.#section.stored()) {
      const latched = new Latched(decodeTerm(value), this.#peers(key.slice(0, key.indexOf(' '))), key);
      latched.saved = true;
      latched.position = latched.peers.push(latched) - 1;
    }
  }

  of(rule: string): LatchMemory {
    const peers = this.#peers(rule);
    return {
      recall: (key, fresh) => this.#recall(peers, () => `${rule} ${key()}`, fresh),
      forget: (latched) => this.#setLive(latched as Latched, false),
    };
  }

  /** Fills the nodes of some rules, or else of all, and then drops the values that they did not ask for. */
  during(fill: () => void, rules: readonly string[] = [...this.#live.keys()]): void {
    const live = rules.flatMap((rule) => this.#peers(rule));
    const unclaimed = new Map(live.map((latched) => [latched.key, latched]));
    this.#unclaimed = unclaimed;
    try {
      fill();
    } finally {
      this.#unclaimed = undefined;
    }
    for (const latched of unclaimed.values()) this.#setLive(latched, false);
  }

  /** Drops the values of a rule that has left the network. */
  drop(rule: string): void {
    this.during(() => {}, [rule]);
  }

  /** Frees the room of rules that are no longer in force. Call it between ticks. */
  keepOnly(rules: ReadonlySet<string>): void {
    for (const [rule, peers] of this.#live)
      if (peers.length === 0 && !rules.has(rule)) this.#live.delete(rule);
  }

  /** Call this when the nodes have followed a step of an undo, and so have taken back the values that they had lost. */
  followed(): void {
    this.#unclaimed = undefined;
  }

  #peers(rule: string): Latched[] {
    return this.#live.get(rule) ?? this.#live.set(rule, []).get(rule)!;
  }

  #recall(peers: Latched[], key: () => string, fresh: () => Term): Latched {
    const known = this.#unclaimed?.get(key());
    if (known) {
      this.#unclaimed!.delete(known.key);
      return known;
    }
    const latched = new Latched(fresh(), peers, key);
    this.#setLive(latched, true);
    return latched;
  }

  #setLive(latched: Latched, live: boolean): void {
    const { peers } = latched;
    if (live === latched.position >= 0) return;
    if (live) {
      latched.position = peers.push(latched) - 1;
    } else {
      const last = peers.pop()!;
      if (last !== latched) peers[(last.position = latched.position)] = last;
      latched.position = -1;
    }
    this.#section.touch(latched);
    this.#undoLog.record(this.#undo, latched, !live);
  }

  readonly #undo = (latched: Latched, live: boolean): void => {
    this.#setLive(latched, live);
    if (live) (this.#unclaimed ??= new Map()).set(latched.key, latched);
  };
}
