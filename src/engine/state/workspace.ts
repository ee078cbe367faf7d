import { tripleCount, type Observation } from '../../rdf/observation.js';
import type { Quad } from '../../rdf/term.js';
import { HashTable } from '../../rete/hash-table.js';
import { TermMap } from '../../rete/row-map.js';
import { hashRow, sameRow } from '../../rete/row.js';
import { DECLARED, Fact, Holding, OVERRULED, STATED, type HoldingOwner } from './fact.js';
import { FactRows } from './fact-rows.js';
import type { Journal } from './journal.js';
import type { Ledger } from './ledger.js';

const NO_FACTS: readonly Fact[] = [];

export type QuadListener = (quad: Quad, weight: 1 | -1) => void;

export interface WorkspaceListener {
  feed: QuadListener;
  feedObservation(observation: Observation, weight: 1 | -1): void;
}

/**
 * The dataset, and who holds each of its triples. It has no indexes for matching: the network's memories are those.
 */
export class Workspace {
  size = 0;

  #listener: WorkspaceListener = { feed() {}, feedObservation() {} };
  readonly #facts = new HashTable<Fact>();
  /** Observations by subject. Each stays in one piece until something else touches that subject, which is rare. */
  readonly #whole = new TermMap<Holding>();
  readonly #journal: Journal;
  readonly #rows: FactRows;

  constructor(journal: Journal, ledger: Ledger) {
    this.#journal = journal;
    this.#rows = new FactRows(ledger, () => this.#facts);
    this.#rows.restore((quad, flags) => {
      const fact = this.#factFor(quad);
      fact.flags = flags;
      this.#settle(fact);
      return fact;
    });
  }

  /** Tells the listener all that is there, and from then on all that comes or goes. */
  connect(listener: WorkspaceListener): void {
    this.#listener = listener;
    for (const fact of this.#facts) if (fact.present) listener.feed(fact.quad, 1);
    for (const holding of this.#whole.values()) listener.feedObservation(holding.observation!, 1);
  }

  has(quad: Quad): boolean {
    const whole = this.#whole.get(quad[0]);
    if (whole) return whole.quads().some((each) => sameRow(each, quad));
    return this.#find(quad, hashRow(quad))?.present ?? false;
  }

  /** The workspace must not change meanwhile. */
  *quads(): Iterable<Quad> {
    for (const fact of this.#facts) if (fact.present) yield fact.quad;
    for (const holding of this.#whole.values()) yield* holding.quads();
  }

  /** Looks at every triple: for what is rare, such as a start or a CLEAR. */
  where(test: (quad: Quad) => boolean): Quad[] {
    const quads: Quad[] = [];
    for (const fact of this.#facts) if (fact.present && test(fact.quad)) quads.push(fact.quad);
    for (const holding of this.#whole.values()) quads.push(...holding.quads().filter(test));
    return quads;
  }

  /** Adds a triple that stays until it is deleted. */
  state(quad: Quad): void {
    const fact = this.#factFor(quad);
    this.#flag(fact, fact.flags | STATED);
  }

  /** Removes a triple for all who hold it. */
  delete(quad: Quad): void {
    const fact = this.#find(quad, hashRow(quad));
    if (!fact?.present) return;
    if (fact.holder || fact.others) this.#takeFromHolders(fact);
    this.#flag(fact, fact.flags & DECLARED ? DECLARED | OVERRULED : 0);
  }

  /** Adds to what the user's files say, until the next `declare`. */
  declareAlso(quad: Quad): void {
    const fact = this.#factFor(quad);
    this.#flag(fact, fact.flags | DECLARED);
  }

  /** Makes these all that the user's files say. `onAdded` and `onRemoved` hear of the difference. */
  declare(quads: Iterable<Quad>, onAdded: (quad: Quad) => void, onRemoved: (quad: Quad) => void): void {
    const declared = new Set<Fact>();
    const added: Quad[] = [];
    for (const quad of quads) {
      const fact = this.#factFor(quad);
      declared.add(fact);
      if (fact.flags & DECLARED) continue;
      this.#flag(fact, fact.flags | DECLARED);
      added.push(quad);
    }
    const withdrawn: Fact[] = [];
    for (const fact of this.#facts) if (fact.flags & DECLARED && !declared.has(fact)) withdrawn.push(fact);
    for (const fact of withdrawn) this.#flag(fact, fact.flags & STATED);
    for (const fact of withdrawn) onRemoved(fact.quad);
    for (const quad of added) onAdded(quad);
  }

  hold(quads: readonly Quad[], owner?: HoldingOwner): Holding {
    const facts = new Array<Fact>(quads.length);
    const holding = new Holding(facts, undefined, owner);
    for (let index = 0; index < quads.length; index++)
      this.#attach((facts[index] = this.#factFor(quads[index]!)), holding);
    this.#journal.record(this.#release, holding);
    return holding;
  }

  /** As `hold`. The workspace must have no triple with its subject. */
  holdObservation(observation: Observation, owner?: HoldingOwner): Holding {
    const holding = new Holding(NO_FACTS, observation, owner);
    this.#moveWhole(holding, 1);
    this.#journal.record(this.#release, holding);
    return holding;
  }

  release(holding: Holding): void {
    if (holding.observation) {
      this.#moveWhole(holding, -1);
      return this.#journal.record(this.#moveWhole, holding, 1);
    }
    const facts = holding.damaged ? holding.facts.filter((fact) => fact.heldBy(holding)) : holding.facts;
    for (let index = 0; index < facts.length; index++) {
      const fact = facts[index]!;
      if (fact.holder === holding) fact.holder = undefined;
      else if (fact.others?.delete(holding) && fact.others.size === 0) fact.others = undefined;
      this.#settle(fact);
    }
    this.#journal.record(() => facts.forEach((fact) => this.#attach(fact, holding)));
  }

  #takeFromHolders(fact: Fact): void {
    const { holder, others } = fact;
    const notify = () => {
      for (const holding of [holder, ...(others ?? [])]) {
        if (holding) holding.damaged = true;
        holding?.owner?.noteLoss();
      }
      this.#settle(fact);
    };
    fact.holder = fact.others = undefined;
    notify();
    this.#journal.record(() => {
      Object.assign(fact, { holder, others });
      notify();
    });
  }

  readonly #release = (holding: Holding): void => this.release(holding);

  readonly #moveWhole = (holding: Holding, weight: 1 | -1): void => {
    const observation = holding.observation!;
    if (weight > 0) this.#whole.set(observation[0], holding);
    else this.#whole.delete(observation[0]);
    this.size += tripleCount(observation) * weight;
    this.#listener.feedObservation(observation, weight);
  };

  /** Files an observation's triples one by one. That changes nothing in the dataset, so there is nothing to undo. */
  #split(holding: Holding): void {
    const quads = holding.quads();
    this.#moveWhole(holding, -1);
    holding.observation = undefined;
    holding.facts = quads.map((quad) => new Fact(hashRow(quad), quad));
    for (const fact of holding.facts) this.#attach(fact, holding);
  }

  #attach(fact: Fact, holding: Holding): void {
    if (fact.heldBy(holding)) return;
    if (fact.holder) (fact.others ??= new Set()).add(holding);
    else fact.holder = holding;
    this.#settle(fact);
  }

  readonly #flag = (fact: Fact, flags: number): void => {
    const before = fact.flags;
    if (flags === before) return;
    fact.flags = flags;
    this.#rows.touch(fact);
    this.#settle(fact);
    this.#journal.record(this.#flag, fact, before);
  };

  /** Brings the table and the listener into line with a fact's holders. */
  #settle(fact: Fact): void {
    const held = fact.holder !== undefined || fact.others !== undefined;
    const listed = held || fact.flags !== 0;
    if (listed !== fact.listed) {
      fact.listed = listed;
      if (listed) this.#facts.add(fact);
      else this.#facts.remove(fact);
    }
    const present = held || (fact.flags & STATED) !== 0 || fact.flags === DECLARED;
    if (present !== fact.present) {
      fact.present = present;
      this.size += present ? 1 : -1;
      this.#listener.feed(fact.quad, present ? 1 : -1);
    }
  }

  /** A new fact is not in the table until it is settled. */
  #factFor(quad: Quad): Fact {
    const hash = hashRow(quad);
    return this.#find(quad, hash) ?? new Fact(hash, quad);
  }

  #find(quad: Quad, hash: number): Fact | undefined {
    const whole = this.#whole.size > 0 ? this.#whole.get(quad[0]) : undefined;
    if (whole) this.#split(whole);
    let fact = this.#facts.first(hash);
    while (fact && !(fact.hash === hash && sameRow(fact.quad, quad))) fact = fact.chain;
    return fact;
  }
}
