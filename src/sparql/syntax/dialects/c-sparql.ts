/** C-SPARQL: `REGISTER QUERY name AS … FROM STREAM <s> [RANGE 10m STEP 2m]`. */
import type { Term } from '../../../rdf/term.js';
import { streamIri } from '../../../rdf/vocabulary.js';
import type { WindowClause, WindowExtent } from '../../algebra.js';
import type { Translation } from '../translation.js';
import type { DatasetClause, Registration } from '../tree.js';
import { timeExtent, unnamedWindow, Words } from './words.js';

export function cSparqlHeader(
  { header, every }: Registration & { type: 'name' },
  context: Translation,
): { name: string; stream: Term | undefined; period: number | undefined } {
  const [, kind, name] = header.image.split(/\s+/) as [string, string, string];
  const words = every && new Words(every, context);
  words?.take('COMPUTED');
  words?.take('EVERY');
  const period = words?.duration('COMPUTED EVERY');
  words?.finish();
  return { name, stream: kind.toUpperCase() === 'STREAM' ? streamIri(name) : undefined, period };
}

function readExtent(words: Words, period: number | undefined): WindowExtent {
  const ranged = words.take('RANGE');
  if (words.take('TRIPLES')) {
    const size = words.count('TRIPLES');
    return { kind: 'count', size, step: size, of: 'triples' };
  }
  if (!ranged) throw words.unexpected('NOW');
  const range = words.duration('RANGE');
  return timeExtent(range, words.step(range) ?? period);
}

/** `period` is the step of a time window that states none. */
export function cSparqlWindow(
  clause: DatasetClause & { type: 'stream' },
  context: Translation,
  period: number | undefined,
): WindowClause {
  const words = new Words(clause.extent, context);
  const extent = readExtent(words, period);
  words.finish();
  const stream = context.names.iri(clause.stream);
  return {
    name: clause.named ? stream : unnamedWindow('c-sparql', context),
    stream,
    extent,
    nonEmpty: true,
    seenAs: clause.named ? 'named-graph' : 'default-graph',
    at: context.source.position(clause.start),
  };
}
