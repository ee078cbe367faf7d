/** The graph `rg:gateway`, in which rules can see starts, clock steps and outages. */
import { sameTerm, TRUE, type Quad, type Term } from '../rdf/term.js';
import { rg, streamIri } from '../rdf/vocabulary.js';
import { booleanLiteral, dateTimeLiteral, instantOf } from '../rdf/xsd/literals.js';
import type { Workspace } from './state/workspace.js';

export class GatewayFacts {
  readonly #workspace: Workspace;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  started(time: number): void {
    this.setStartedAt(time);
    for (const quad of this.#having(rg.up)) this.#setUp(quad[0], true);
  }

  setStartedAt(time: number): void {
    this.#replace(rg.startedAt, time);
  }

  /** A source that is new counts as up. */
  setSources(names: Iterable<string>): void {
    const known = this.#having(rg.up);
    const sources = [...names].map(streamIri);
    for (const quad of known)
      if (!sources.some((source) => sameTerm(source, quad[0]))) this.#workspace.delete(quad);
    for (const source of sources)
      if (!known.some((quad) => sameTerm(source, quad[0]))) this.#setUp(source, true);
  }

  setSourceUp(name: string, up: boolean): void {
    this.#setUp(streamIri(name), up);
  }

  /** Moves `rg:startedAt` when the clock is set, so that the start stays as long ago as it was. */
  shift(by: number): void {
    for (const quad of this.#having(rg.startedAt)) this.#replace(rg.startedAt, instantOf(quad[2])! + by);
  }

  stepped(time: number): void {
    this.#replace(rg.steppedAt, time);
  }

  #setUp(source: Term, up: boolean): void {
    this.#workspace.delete([source, rg.up, booleanLiteral(!up), rg.gateway]);
    this.#workspace.state([source, rg.up, booleanLiteral(up), rg.gateway]);
  }

  #replace(predicate: Term, time: number): void {
    for (const quad of this.#having(predicate)) this.#workspace.delete(quad);
    this.#workspace.state([rg.gateway, predicate, dateTimeLiteral(time), rg.gateway]);
  }

  #having(predicate: Term): Quad[] {
    return this.#workspace.withPredicate(predicate).filter((quad) => sameTerm(quad[3], rg.gateway));
  }
}

export const declaredQuad = (device: Term): Quad => [device, rg.declared, TRUE, rg.gateway];
