/** CQELS: `STREAM <s> [RANGE 3s] { … }` within WHERE. */
import type { WindowClause, WindowExtent } from '../../algebra.js';
import type { Translation } from '../translation.js';
import { startOf, type StreamPattern } from '../tree.js';
import { timeExtent, UNNAMED_WINDOWS, unnamedWindow, Words } from './words.js';

function readExtent(words: Words): WindowExtent {
  if (words.take('RANGE')) {
    const range = words.duration('RANGE');
    return timeExtent(range, words.step(range));
  }
  if (words.take('TRIPLES')) return { kind: 'count', size: words.count('TRIPLES'), step: 1, of: 'triples' };
  if (words.take('NOW')) return { kind: 'sliding', range: 0 };
  if (words.take('ALL')) return { kind: 'sliding', range: Infinity };
  throw words.unexpected();
}

export function cqelsWindow(node: StreamPattern, context: Translation): WindowClause {
  const words = new Words(node.extent, context);
  const extent = readExtent(words);
  words.finish();
  return {
    name: unnamedWindow('cqels', context),
    stream: context.names.iri(node.stream),
    extent,
    nonEmpty: false,
    seenAs: 'window',
    at: context.source.position(startOf(node)),
  };
}

export const isCqelsWindow = ({ name }: WindowClause) => name.value.startsWith(`${UNNAMED_WINDOWS}cqels-`);
