/**
 * `Loaded` on its way between processes. A structured clone keeps maps, sets and what is shared, but would make a plain
 * object of a `Term`, so terms travel as text. That text is boxed, which tells it from any string of the user's.
 */
import { decodeTerm, encodeTerm, quadFromParts, quadParts, type QuadParts } from '../rdf/codec.js';
import { DEFAULT_GRAPH, Term } from '../rdf/term.js';
import type { Loaded } from './loaded.js';

export interface Parcel {
  /** There may be a million, and they need no search for their terms. */
  readonly facts: readonly QuadParts[];
  readonly rest: unknown;
}

/** It spoils `loaded`, which the process that sends it has no more use for. */
export function pack(loaded: Loaded): Parcel {
  const rest = { ...loaded, program: { ...loaded.program, facts: [] } };
  return {
    facts: loaded.program.facts.map(quadParts),
    rest: replaceWithin(rest, (part) => (part instanceof Term ? new String(encodeTerm(part)) : undefined)),
  };
}

export function unpack({ facts, rest }: Parcel): Loaded {
  const loaded = replaceWithin(rest, (part) =>
    part instanceof String ? termOf(part.valueOf()) : undefined,
  ) as Loaded;
  return { ...loaded, program: { ...loaded.program, facts: facts.map(quadFromParts) } };
}

/** The default graph is known by its identity. */
function termOf(text: string): Term {
  return text === encodeTerm(DEFAULT_GRAPH) ? DEFAULT_GRAPH : decodeTerm(text);
}

/** Replaces, in place, each object within `whole` for which `replacement` gives another. */
function replaceWithin(whole: unknown, replacement: (part: object) => object | undefined): unknown {
  // A set's loop also visits what is added during it, so depth needs no stack, and a shared part is seen once.
  const containers = new Set<object>();
  const visit = (part: unknown): unknown => {
    if (typeof part !== 'object' || part === null) return part;
    const other = replacement(part);
    if (!other) containers.add(part);
    return other ?? part;
  };
  visit(whole);
  for (const container of containers) {
    if (container instanceof Map) {
      const entries = [...container];
      container.clear();
      for (const [key, value] of entries) container.set(visit(key), visit(value));
    } else if (container instanceof Set) {
      const members = [...container];
      container.clear();
      for (const member of members) container.add(visit(member));
    } else {
      const fields = container as Record<string, unknown>;
      for (const key of Object.keys(fields)) fields[key] = visit(fields[key]);
    }
  }
  return whole;
}
