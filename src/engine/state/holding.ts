import { triplesOf, type Observation } from '../../rdf/observation.js';
import type { Quad } from '../../rdf/term.js';
import type { Fact, FactTable } from './fact-table.js';

export interface HoldingOwner {
  /** A DELETE has taken one of its triples, so what it stored is out of date. */
  noteLoss(): void;
}

/** One event's hold on its triples. Its owner stores it. */
export class Holding {
  /** Whether a DELETE has taken some of `facts`, whose positions other facts may have by now. */
  damaged = false;

  constructor(
    private readonly table: FactTable<Holding>,
    public facts: readonly Fact[],
    /** For as long as its triples have not been made facts one by one. */
    public observation: Observation | undefined,
    readonly owner: HoldingOwner | undefined,
  ) {}

  /** Those that no DELETE has taken. */
  quads(): readonly Quad[] {
    if (this.observation) return triplesOf(this.observation);
    return this.facts.filter((fact) => this.table.isHeldBy(fact, this)).map((fact) => this.table.quad(fact));
  }
}
