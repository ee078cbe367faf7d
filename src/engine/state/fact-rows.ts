/// <reference lib="es2024.string" />
/**
 * How facts are stored. A row's key is a number that means nothing, so a fact that goes need not be encoded again,
 * and one that comes takes over the row of one that went: a rule that replaces a fact writes one row, not two.
 *
 * Its value is the fact's flags and the lengths of its subject, predicate and graph, each with a space after it, and
 * then those three and the object. Lengths are quicker than escapes. Text that has no UTF-8 is quoted as JSON.
 */
import { decodeTerm, encodeTerm } from '../../rdf/codec.js';
import { DEFAULT_GRAPH, type Quad } from '../../rdf/term.js';
import type { Fact } from './fact.js';
import type { Ledger, Section } from './ledger.js';

const KEY_RADIX = 36;

function encodeFact({ flags, quad }: Fact): string {
  const subject = encodeTerm(quad[0]);
  const predicate = encodeTerm(quad[1]);
  const graph = quad[3].value === '' ? '' : encodeTerm(quad[3]);
  const terms = subject + predicate + graph + encodeTerm(quad[2]);
  const text = [flags, subject.length, predicate.length, graph.length, terms].join(' ');
  return text.isWellFormed() ? text : JSON.stringify(text);
}

function decodeFact(value: string): { flags: number; quad: Quad } {
  const text = value.startsWith('"') ? (JSON.parse(value) as string) : value;
  const head = text.split(' ', 4);
  const [flags, ...lengths] = head.map(Number);
  let end = head.join(' ').length + 1;
  const [subject, predicate, graph] = lengths.map((length) => text.slice(end, (end += length)));
  const graphTerm = graph ? decodeTerm(graph) : DEFAULT_GRAPH;
  return {
    flags: flags!,
    quad: [decodeTerm(subject!), decodeTerm(predicate!), decodeTerm(text.slice(end)), graphTerm],
  };
}

export class FactRows {
  readonly #section: Section<Fact>;
  readonly #freeKeys: string[] = [];
  #keys = 0;

  constructor(ledger: Ledger, all: () => Iterable<Fact>) {
    this.#section = ledger.section({
      name: 'engine.fact',
      key: (fact) => (fact.key ??= this.#freeKeys.pop() ?? (this.#keys++).toString(KEY_RADIX)),
      exists: (fact) => fact.flags !== 0,
      value: encodeFact,
      all,
      deleted: (fact) => {
        this.#freeKeys.push(fact.key!);
        fact.key = undefined;
      },
    });
  }

  /** `place` makes the fact of each stored row. */
  restore(place: (quad: Quad, flags: number) => Fact): void {
    for (const { key, value } of this.#section.stored()) {
      const { quad, flags } = decodeFact(value);
      const fact = place(quad, flags);
      fact.key = key;
      fact.saved = true;
      this.#keys = Math.max(this.#keys, parseInt(key, KEY_RADIX) + 1);
    }
  }

  touch(fact: Fact): void {
    this.#section.touch(fact);
  }
}
