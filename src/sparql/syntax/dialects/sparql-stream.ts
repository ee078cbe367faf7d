/** SPARQLStream: `SELECT ISTREAM … FROM NAMED STREAM <s> [NOW - 3 HOURS TO NOW SLIDE 10 MINUTES]`. */
import type { StreamOperator, WindowClause, WindowExtent } from '../../algebra.js';
import type { SourceText } from '../source-text.js';
import type { Translation } from '../translation.js';
import { spanOf, startOf, type DatasetClause, type Standard } from '../tree.js';
import { timeExtent, unnamedWindow, Words } from './words.js';

type StreamClause = DatasetClause & { type: 'stream' };

/** C-SPARQL has the same clause, with other words in the brackets. */
export const isSparqlStream = ({ extent }: StreamClause) => /^\[\s*(FROM|NOW)\b/i.test(extent.image);

/** The lexer takes `SELECT RSTREAM` as one spelling of SELECT, so the operator is read back from the text. */
export function operatorAfterForm(query: Standard.Query, source: SourceText): StreamOperator | undefined {
  const declaration = query.context.at(-1);
  const form = /\s*(?:SELECT|CONSTRUCT)\s+([RID]STREAM)\b/iy;
  form.lastIndex = declaration ? spanOf(declaration).end : startOf(query);
  return form.exec(source.text)?.[1]!.toLowerCase() as StreamOperator | undefined;
}

/** `NOW` or `NOW - d`. */
function readAgo(words: Words): number {
  if (!words.take('NOW')) throw words.unexpected();
  return words.take('-') ? words.duration('the time before NOW', 0) : 0;
}

function readExtent(words: Words): WindowExtent {
  words.take('FROM');
  const from = readAgo(words);
  const lag = words.take('TO') ? readAgo(words) : 0;
  const step = words.take('SLIDE', 'STEP') ? words.duration('SLIDE') : undefined;
  words.finish();
  if (from <= lag && (lag > 0 || step !== undefined))
    throw words.problem('this window must begin before it ends');
  const extent = timeExtent(from - lag, step);
  if (extent.kind === 'stepped') return { ...extent, lag };
  if (lag > 0) throw words.problem('a window that ends before NOW needs a SLIDE');
  return extent;
}

export function sparqlStreamWindow(clause: StreamClause, context: Translation): WindowClause {
  return {
    name: unnamedWindow('sparql-stream', context),
    stream: context.names.iri(clause.stream),
    extent: readExtent(new Words(clause.extent, context)),
    nonEmpty: true,
    seenAs: 'default-graph',
    at: context.source.position(clause.start),
  };
}
