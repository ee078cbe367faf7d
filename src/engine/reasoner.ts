/**
 * Implements `reasoning: rdfs`. The entailment rules run in a network of their own, which counts each triple's
 * derivations. Counts alone are not enough, because triples in a cycle keep each other's counts above zero. So all that
 * followed from a lost triple is first deleted, and what still has a derivation is then put back (the DRed algorithm).
 * The user's rules see only the net result.
 */
import { DEFAULT_GRAPH, type Quad, type Row } from '../rdf/term.js';
import { owl, rdf, rdfs } from '../rdf/vocabulary.js';
import { Network } from '../rete/network.js';
import { Planner } from '../rete/planner/planner.js';
import { slotsOf } from '../rete/planner/relation.js';
import { QuadRouter } from '../rete/quad-router.js';
import { RowMap, type Keyed } from '../rete/row-map.js';
import { variable, type TriplePattern } from '../sparql/algebra.js';
import { plainEnvironment } from './environment.js';
import type { QuadListener } from './state/workspace.js';

const [s, p, o, a, b] = (['s', 'p', 'o', 'a', 'b'] as const).map(variable) as [V, V, V, V, V];
type V = ReturnType<typeof variable>;

// prettier-ignore
const ENTAILMENTS: [conclusion: TriplePattern, ...premises: TriplePattern[]][] = [
  [[a, rdfs.subClassOf, o],    [a, rdfs.subClassOf, b],    [b, rdfs.subClassOf, o]],
  [[s, rdf.type, b],           [a, rdfs.subClassOf, b],    [s, rdf.type, a]],
  [[a, rdfs.subPropertyOf, o], [a, rdfs.subPropertyOf, b], [b, rdfs.subPropertyOf, o]],
  [[s, a, o],                  [p, rdfs.subPropertyOf, a], [s, p, o]],
  [[s, rdf.type, a],           [p, rdfs.domain, a],        [s, p, o]],
  [[o, rdf.type, a],           [p, rdfs.range, a],         [s, p, o]],
  [[o, a, s],                  [p, owl.inverseOf, a],      [s, p, o]],
  [[o, a, s],                  [a, owl.inverseOf, p],      [s, p, o]],
  [[b, owl.sameAs, a],         [a, owl.sameAs, b]],
  [[a, p, o],                  [s, owl.sameAs, a],         [s, p, o]],
  [[s, a, o],                  [p, owl.sameAs, a],         [s, p, o]],
  [[s, p, a],                  [o, owl.sameAs, a],         [s, p, o]],
];

interface TripleState {
  asserted: boolean;
  derivations: number;
  /** Whether the entailment rules see the triple. */
  believed: boolean;
  /** Whether the user's rules see the triple. */
  shown: boolean;
  touched: boolean;
}

type Triple = Keyed<Row, TripleState>;

const newTripleState = (): TripleState => ({
  asserted: false,
  derivations: 0,
  believed: false,
  shown: false,
  touched: false,
});
const TRIPLE_SLOTS = [0, 1, 2];
const quadOf = ({ key }: Triple): Quad => [key[0]!, key[1]!, key[2]!, DEFAULT_GRAPH];

export class Reasoner {
  readonly network = new Network();
  readonly #router = new QuadRouter(this.network);
  readonly #triples = new RowMap<TripleState>(3);
  #touched: Triple[] = [];
  /** The triples whose derivations the last propagation changed. */
  #affected: Triple[] = [];

  constructor() {
    const where = { pattern: { kind: 'bgp', triples: [] }, dataset: undefined, windows: [] } as const;
    const planner = new Planner(this.network, 'reasoning', where, plainEnvironment(this.#router));
    for (const [conclusion, ...triples] of ENTAILMENTS) {
      let relation = planner.plan({ kind: 'bgp', triples }, { graph: { kind: 'default' } });
      const names = conclusion.map((term, position) => {
        if (term.kind === 'variable') return term.name;
        relation = planner.builder.constant(relation, `#${position}`, term);
        return `#${position}`;
      });
      const [slots, delta] = [slotsOf(relation, names), relation.node.out];
      const run = () => {
        for (let index = 0; index < delta.length; index++) {
          const triple = this.#touch(this.#triples.entry(delta.rows[index]!, slots, newTripleState));
          triple.value.derivations += delta.weights[index]!;
          this.#affected.push(triple);
        }
      };
      planner.builder.ownNode({
        description: 'conclusion',
        inputs: [relation.node],
        create: () => ({ run, size: 0 }),
      });
    }
  }

  get size(): number {
    return this.#triples.size;
  }

  /** Gives the default graph as rules see it. */
  *quads(): Iterable<Quad> {
    for (const triple of this.#triples) if (triple.value.shown) yield quadOf(triple);
  }

  /** Notes that a triple of the default graph has come or gone. Nothing follows until `conclude`. */
  change(quad: Quad, weight: 1 | -1): void {
    this.#touch(this.#triples.entry(quad, TRIPLE_SLOTS, newTripleState)).value.asserted = weight > 0;
  }

  /** Tells `listener` how the default graph, with all that follows from it, has changed. */
  conclude(listener: QuadListener): void {
    this.#spread(-1, ({ believed, asserted }) => believed && !asserted);
    this.#spread(1, ({ believed, asserted, derivations }) => !believed && (asserted || derivations > 0));

    for (const triple of this.#touched) {
      const { key, value: state } = triple;
      // A triple with a literal subject or a blank predicate may lead to a valid one, but rules must not see it.
      const shown = state.believed && key[0]!.kind !== 'literal' && key[1]!.kind === 'iri';
      if (shown !== state.shown) listener(quadOf(triple), shown ? 1 : -1);
      state.shown = shown;
      state.touched = false;
      if (!state.believed) this.#triples.remove(triple);
    }
    this.#touched = [];
  }

  #spread(weight: 1 | -1, applies: (state: TripleState) => boolean): void {
    for (let wave = [...this.#touched]; wave.length > 0; wave = this.#affected) {
      for (const triple of wave) {
        if (!applies(triple.value)) continue;
        triple.value.believed = weight > 0;
        this.#router.feed(quadOf(triple), weight);
      }
      this.#affected = [];
      this.network.propagate();
    }
  }

  #touch(triple: Triple): Triple {
    if (!triple.value.touched) this.#touched.push(triple);
    triple.value.touched = true;
    return triple;
  }
}
