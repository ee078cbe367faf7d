import { triplesOf, type Observation } from '../rdf/observation.js';
import { DEFAULT_GRAPH, sameTerm, type Quad } from '../rdf/term.js';
import { Network } from '../rete/network.js';
import { QuadRouter } from '../rete/quad-router.js';
import { Reasoner } from './reasoner.js';
import { GATEWAY_GRAPHS } from './reserved-graphs.js';
import type { Workspace } from './state/workspace.js';

/** A network that is fed a dataset. With reasoning, it is also fed what follows from the default graph. */
export class Matcher {
  readonly network = new Network();
  readonly router = new QuadRouter(this.network, GATEWAY_GRAPHS);
  readonly #reasoner: Reasoner | undefined;

  constructor(reasoning: 'none' | 'rdfs') {
    this.#reasoner = reasoning === 'rdfs' ? new Reasoner() : undefined;
  }

  /** How many rows the network and the reasoner hold. */
  get size(): number {
    const nodes = [...this.network.nodes(), ...(this.#reasoner?.network.nodes() ?? [])];
    return nodes.reduce((sum, node) => sum + node.operator.size, this.#reasoner?.size ?? 0);
  }

  mayWant(quad: Quad): boolean {
    return this.#reasoner !== undefined || this.router.mayWant(quad);
  }

  /** The caller must add only quads that are absent, and take away only those that are present. */
  feed(quad: Quad, weight: 1 | -1): void {
    if (!this.#reasoner || !sameTerm(quad[3], DEFAULT_GRAPH)) return this.router.feed(quad, weight);
    this.network.entered++;
    this.#reasoner.change(quad, weight);
  }

  feedObservation(observation: Observation, weight: 1 | -1): void {
    if (this.#reasoner) for (const quad of triplesOf(observation)) this.feed(quad, weight);
    else this.router.feedObservation(observation, weight);
  }

  /** Feeds another router what its patterns would have had from this one. */
  replay(workspace: Workspace, router: QuadRouter): void {
    if (!this.#reasoner) return workspace.replay(router, router.predicates, router.readsObservations);
    const feed = (quad: Quad) => sameTerm(quad[3], DEFAULT_GRAPH) || router.feed(quad, 1);
    workspace.replay({ feed, feedObservation() {} }, router.predicates, false);
    for (const quad of this.#reasoner.quads()) if (router.mayWant(quad)) router.feed(quad, 1);
  }

  /** If reasoning passes the budget of rows, this throws `RowsExceeded`. */
  propagate(): void {
    const { network } = this;
    if (this.#reasoner) {
      const { rows } = this.#reasoner.network;
      rows.refill(network.rows.left);
      rows.floor = network.rows.floor;
      this.#reasoner.conclude((quad, weight) => this.router.feed(quad, weight));
      network.rows.left = rows.left;
    }
    network.propagate();
  }
}
