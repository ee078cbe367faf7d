/**
 * RDF terms are immutable values that carry their hash. There is no dictionary of ids: a stream has endless
 * new terms, and a dictionary would need sweeping, whereas a value goes when the last row that holds it does.
 * Two equal terms need not be the same object, so compare with `sameTerm`.
 */
import { LANG_STRING, xsd } from './namespaces.js';

export type TermKind = 'iri' | 'blank' | 'literal';

export class Term {
  /** A literal's value in its datatype, cached by `rdf/xsd` when it is first needed. */
  parsed: unknown = undefined;

  /** Use the functions below, which keep `hash` and `datatype` consistent. */
  constructor(
    readonly kind: TermKind,
    /** The IRI, the blank node's label or the lexical form. */
    readonly value: string,
    /** Empty unless this is a literal. */
    readonly datatype: string,
    /** In lower case; empty unless the datatype is `rdf:langString`. */
    readonly language: string,
    readonly hash: number,
  ) {}
}

export function sameTerm(a: Term | undefined, b: Term | undefined): boolean {
  return (
    a === b ||
    (a !== undefined &&
      b !== undefined &&
      a.hash === b.hash &&
      a.value === b.value &&
      a.kind === b.kind &&
      a.datatype === b.datatype &&
      a.language === b.language)
  );
}

/** Hashes keep to 30 bits, which V8 stores unboxed on 32-bit Arm too. */
export const HASH_MASK = 0x3fffffff;

/** FNV-1a, which can be continued: the hash of `a + b` is `hashText(b, hashText(a, seed))`. */
function hashText(text: string, seed: number): number {
  let hash = seed;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

const finish = (hash: number) => (hash ^ (hash >>> 15)) & HASH_MASK;

const IRI_SEED = 0x1f3d5b79;
const BLANK_SEED = 0x2c1b3c6d;
const LITERAL_SEED = 0x297a2d39;

export function iri(value: string): Term {
  return new Term('iri', value, '', '', finish(hashText(value, IRI_SEED)));
}

/** A parser's strings are slices, and in V8 a slice of 13 characters or more pins its whole message. */
export const detached = (text: string) =>
  text.length < 13 ? text : (JSON.parse(JSON.stringify(text)) as string);

const RECENT_IRIS = 4096;
let recentIris = new Map<string, Term>();

/** Vocabulary comes again in every message; sharing it saves memory and makes most comparisons identity. */
export function sharedIri(value: string): Term {
  let term = recentIris.get(value);
  if (!term) {
    if (recentIris.size >= RECENT_IRIS) recentIris = new Map();
    term = iri(detached(value));
    recentIris.set(term.value, term);
  }
  return term;
}

/** Makes IRIs that begin with `prefix`, without hashing the prefix for each. */
export function irisUnder(prefix: string): (suffix: string) => Term {
  const seed = hashText(prefix, IRI_SEED);
  return (suffix) => new Term('iri', prefix + suffix, '', '', finish(hashText(suffix, seed)));
}

export function blank(label: string): Term {
  return new Term('blank', label, '', '', finish(hashText(label, BLANK_SEED)));
}

const knownDatatypes = new Map<string, string>(Object.values(xsd).map((datatype) => [datatype, datatype]));

export function literal(value: string, datatype: string = xsd.string): Term {
  const hash = finish(hashText(value, LITERAL_SEED + datatype.length));
  return new Term('literal', value, knownDatatypes.get(datatype) ?? datatype, '', hash);
}

export function languageLiteral(value: string, language: string): Term {
  return new Term(
    'literal',
    value,
    LANG_STRING,
    language.toLowerCase(),
    finish(hashText(value, LITERAL_SEED)),
  );
}

export const TRUE = literal('true', xsd.boolean);
export const FALSE = literal('false', xsd.boolean);

/** Stands for the default graph in a quad. No parsed IRI is empty. */
export const DEFAULT_GRAPH = iri('');

export type Quad = readonly [subject: Term, predicate: Term, object: Term, graph: Term];

/** A solution: one slot for each variable, fixed when a rule is planned; `undefined` is unbound. */
export type Row = readonly (Term | undefined)[];
