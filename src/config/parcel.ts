/**
 * `Loaded` on its way between processes. V8's serialiser would make a plain object of a `Term`, and runs out of stack
 * on a rule that the engine can still take. So it is given a flat list of parts, which refer to each other by number.
 */
import { decodeTerm, encodeTerm, quadFromParts, quadParts, type QuadParts } from '../rdf/codec.js';
import { DEFAULT_GRAPH, Term } from '../rdf/term.js';
import type { Loaded } from './loaded.js';

export interface Parcel {
  /** The first is the whole. Each is a term's text, or a container whose objects are all `Reference`s. */
  readonly parts: readonly (string | object)[];
  /** Apart, since there may be a million. */
  readonly facts: readonly QuadParts[];
}

type Reference = readonly [index: number];

export function pack(loaded: Loaded): Parcel {
  const { program } = loaded;
  const indices = new Map<object, number>([[{ ...loaded, program: { ...program, facts: [] } }, 0]]);
  const refer = (part: object): Reference => {
    if (!indices.has(part)) indices.set(part, indices.size);
    return [indices.get(part)!];
  };
  // The iterator also visits the parts that are found on the way.
  const parts = Array.from(indices.keys(), (part) =>
    part instanceof Term ? encodeTerm(part) : replaceObjects(copyOf(part), refer),
  );
  return { parts, facts: program.facts.map(quadParts) };
}

export function unpack(parcel: Parcel): Loaded {
  const parts = parcel.parts.map((part) => (typeof part === 'string' ? termOf(part) : part));
  for (const part of parts)
    if (!(part instanceof Term)) replaceObjects(part, (reference) => parts[(reference as Reference)[0]]!);
  const loaded = parts[0] as Loaded;
  return { ...loaded, program: { ...loaded.program, facts: parcel.facts.map(quadFromParts) } };
}

/** The default graph is known by its identity. */
function termOf(text: string): Term {
  return text === encodeTerm(DEFAULT_GRAPH) ? DEFAULT_GRAPH : decodeTerm(text);
}

function copyOf(container: object): object {
  if (Array.isArray(container)) return Array.from<unknown>(container);
  if (container instanceof Map) return new Map(container);
  if (container instanceof Set) return new Set(container);
  if (Object.getPrototypeOf(container) === Object.prototype) return { ...container };
  throw new TypeError('only maps, sets, arrays, plain objects and terms can be sent to the daemon');
}

/** In place, and one level deep. */
function replaceObjects(container: object, replace: (member: object) => object): object {
  const replaced = (member: unknown) => (typeof member === 'object' && member ? replace(member) : member);
  if (container instanceof Map) {
    const entries = [...container];
    container.clear();
    for (const [key, value] of entries) container.set(replaced(key), replaced(value));
  } else if (container instanceof Set) {
    const members = [...container];
    container.clear();
    for (const member of members) container.add(replaced(member));
  } else {
    const fields = container as Record<string, unknown>;
    for (const key of Object.keys(fields)) fields[key] = replaced(fields[key]);
  }
  return container;
}
