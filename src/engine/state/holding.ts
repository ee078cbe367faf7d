import { triplesOf, type Observation } from '../../rdf/observation.js';
import type { Quad } from '../../rdf/term.js';
import type { Fact, FactTable } from './fact-table.js';

export interface HoldingOwner {
  /** Is called when a DELETE has taken one of the holding's triples, so that the owner stores it again. */
  noteLoss(): void;
}

/** Keeps one event's triples in the workspace until it is released. Its owner, not the workspace, stores it. */
export class Holding {
  /** Whether a DELETE has taken some of `facts`. If so, other facts may have those positions by now. */
  damaged = false;

  constructor(
    private readonly table: FactTable<Holding>,
    public facts: readonly Fact[],
    /** The triples as one observation, until they have to be split into separate facts. */
    public observation: Observation | undefined,
    readonly owner: HoldingOwner | undefined,
  ) {}

  /** Gives the triples that no DELETE has taken. */
  quads(): readonly Quad[] {
    if (this.observation) return triplesOf(this.observation);
    return this.facts.filter((fact) => this.table.isHeldBy(fact, this)).map((fact) => this.table.quad(fact));
  }
}
