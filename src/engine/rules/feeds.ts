import type { Quad } from '../../rdf/term.js';
import { rg } from '../../rdf/vocabulary.js';
import type { Node } from '../../rete/node.js';
import type { QuadFeed } from '../../rete/planner/context.js';
import { QuadRouter } from '../../rete/quad-router.js';
import type { WindowClause } from '../../sparql/algebra.js';
import type { Matcher } from '../matcher.js';
import { GATEWAY_GRAPHS } from '../reserved-graphs.js';
import type { EngineState } from '../state/engine-state.js';
import { showDefinition } from '../windows/definition.js';
import type { Window, WindowViews } from '../windows/window.js';

const VIEWS = ['union', 'events'] as const;

/** The routers by which the workspace, the latest readings and the windows reach some rules' patterns. */
export class Feeds {
  readonly #state: EngineState;
  readonly #matcher: Matcher;
  readonly #views = new Map<Window, WindowViews>();

  /** With no `router`, the feeds are apart from those of the rules that are running. */
  constructor(
    state: EngineState,
    matcher: Matcher,
    readonly router = new QuadRouter(matcher.network, GATEWAY_GRAPHS),
  ) {
    this.#state = state;
    this.#matcher = matcher;
  }

  window(clause: WindowClause, view: keyof WindowViews): QuadFeed {
    const window = this.#state.windows.of(clause);
    return { id: showDefinition(window.definition), router: this.#routerOf(window, view) };
  }

  /** Feeds the patterns all that is there, and from then on all that comes or goes. */
  connect(): void {
    const { workspace, windows } = this.#state;
    workspace.connect(this.#matcher);
    this.#replayLatest();
    this.#followLatest();
    for (const window of windows.all()) window.connect(this.#views.get(window) ?? {});
  }

  /** Feeds the patterns all that is there. The cost depends on what they read, and not on the rest of the workspace. */
  replay(): void {
    this.#matcher.replay(this.#state.workspace, this.router);
    this.#replayLatest();
    for (const [window, views] of this.#views) window.replay(views);
  }

  /** From now on, feeds the other's patterns too. With `instead`, that one node gets what any of them matches. */
  absorb(other: Feeds, instead?: Node): void {
    this.router.absorb(other.router, instead);
    this.#followLatest();
    for (const [window, views] of other.#views) {
      for (const view of VIEWS) if (views[view]) this.#routerOf(window, view).absorb(views[view], instead);
      window.reconnect(this.#views.get(window)!);
    }
  }

  /** Forgets the patterns of closed nodes. */
  prune(): void {
    this.router.prune();
    for (const [window, views] of this.#views) {
      if (!window.live) this.#views.delete(window);
      for (const view of VIEWS) views[view]?.prune();
    }
  }

  #routerOf(window: Window, view: keyof WindowViews): QuadRouter {
    const views = this.#views.get(window) ?? {};
    this.#views.set(window, views);
    return (views[view] ??= new QuadRouter(this.#matcher.network));
  }

  #replayLatest(): void {
    if (this.router.reads(rg.latest))
      for (const quad of this.#state.latest.quads()) this.router.feed(quad, 1);
  }

  #followLatest(): void {
    const feed = (quad: Quad, weight: 1 | -1) => this.router.feed(quad, weight);
    this.#state.latest.listener = this.router.reads(rg.latest) ? feed : undefined;
  }
}
