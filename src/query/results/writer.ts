import type { QueryResult } from '../../engine/contract.js';

interface WriteOptions {
  /** The prefixes for the formats that shorten IRIs. */
  readonly prefixes: Readonly<Record<string, string>>;
  /**
   * Whether the text goes to a terminal. Only CSV needs to know: the other formats always escape control characters.
   */
  readonly terminal: boolean;
}

export type Writer = (result: QueryResult, options: WriteOptions) => string;

/** A graph as rows, for the formats that hold only those. */
export function tabular(result: QueryResult): Exclude<QueryResult, { kind: 'graph' }> {
  if (result.kind !== 'graph') return result;
  const rows = result.quads.map((quad) => quad.slice(0, 3));
  return { kind: 'bindings', variables: ['subject', 'predicate', 'object'], rows };
}

export const lines = (texts: readonly string[], ending = '\n') => texts.map((text) => text + ending).join('');
