import { RG } from '../../rdf/namespaces.js';
import { irisUnder, termsUnder, type Term } from '../../rdf/term.js';

const OBSERVATION = `${RG}observation:`;
const BLOCK = 36 ** 2;

/**
 * Names that are never used twice. The count outlives a restart and comes first, so that names sort in order of
 * making wherever the gateway was stopped. The seed keeps a restored backup from repeating them.
 */
export class FreshNames {
  count: number;
  readonly #seed: string;
  /** Every reading takes a name, so the two halves of one are ready made. */
  readonly #endings: string[] = [];
  #block = -1;
  #beginning = '';
  #observation = irisUnder(OBSERVATION);
  #blank = termsUnder('blank', '');

  constructor(seed: string, count = 0) {
    this.#seed = seed;
    this.count = count;
  }

  next(): string {
    const ending = this.#advance();
    return this.#beginning + ending;
  }

  nextObservation(): Term {
    const ending = this.#advance();
    return this.#observation(ending);
  }

  nextBlank(): Term {
    const ending = this.#advance();
    return this.#blank(ending);
  }

  #advance(): string {
    const block = Math.floor(++this.count / BLOCK);
    if (block !== this.#block) {
      this.#block = block;
      this.#beginning = block.toString(36).padStart(6, '0');
      this.#observation = irisUnder(OBSERVATION + this.#beginning);
      this.#blank = termsUnder('blank', this.#beginning);
    }
    const rest = this.count % BLOCK;
    return (this.#endings[rest] ??= `${rest.toString(36).padStart(2, '0')}-${this.#seed}`);
  }
}

export const observationName = (observation: Term): string => observation.value.slice(OBSERVATION.length);
export const observationNamed: (name: string) => Term = irisUnder(OBSERVATION);
