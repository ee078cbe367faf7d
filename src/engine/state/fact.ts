import { triplesOf, type Observation } from '../../rdf/observation.js';
import type { Quad } from '../../rdf/term.js';

/** A rule, an update request or an event that is kept for ever has said it. */
export const STATED = 1;
/** The user's files say it. */
export const DECLARED = 2;
/** They say it, but it has been deleted. It stays so until they have stopped saying it. */
export const OVERRULED = 4;

export class Fact {
  chain: Fact | undefined = undefined;
  flags = 0;
  holder: Holding | undefined = undefined;
  /** Any further holders. Never empty. */
  others: Set<Holding> | undefined = undefined;
  listed = false;
  present = false;
  dirty = false;
  saved = false;
  /** Of its row, while it has one. */
  key: string | undefined = undefined;

  constructor(
    readonly hash: number,
    readonly quad: Quad,
  ) {}

  heldBy(holding: Holding): boolean {
    return this.holder === holding || (this.others?.has(holding) ?? false);
  }
}

export interface HoldingOwner {
  /** A DELETE has taken one of its triples, so what it stored is out of date. */
  noteLoss(): void;
}

/** One event's hold on its triples. Its owner stores it. */
export class Holding {
  damaged = false;

  constructor(
    public facts: readonly Fact[],
    /** For as long as its triples have not been made facts one by one. */
    public observation: Observation | undefined,
    readonly owner: HoldingOwner | undefined,
  ) {}

  /** Those that no DELETE has taken. */
  quads(): readonly Quad[] {
    if (this.observation) return triplesOf(this.observation);
    return this.facts.filter((fact) => fact.heldBy(this)).map((fact) => fact.quad);
  }
}
