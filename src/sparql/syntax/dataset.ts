/** FROM and USING: graphs, and the windows of every dialect that declares them there. */
import { DEFAULT_GRAPH, sameTerm, type Term } from '../../rdf/term.js';
import type { Dataset } from '../algebra.js';
import { cSparqlWindow } from './dialects/c-sparql.js';
import { rspQlWindow } from './dialects/rsp-ql.js';
import { isSparqlStream, sparqlStreamWindow } from './dialects/sparql-stream.js';
import type { Translation } from './translation.js';
import type { DatasetClause } from './tree.js';

/** Adds the windows to `context`. `period` is C-SPARQL's COMPUTED EVERY. */
export function translateDataset(
  clauses: readonly DatasetClause[],
  context: Translation,
  period?: number,
): Dataset | undefined {
  const [defaultGraphs, namedGraphs]: [Term[], Term[]] = [[], []];
  for (const clause of clauses) {
    if (clause.type === 'graph') {
      const [graphs, graph] = [clause.named ? namedGraphs : defaultGraphs, context.names.iri(clause.graph)];
      if (!graphs.some((other) => sameTerm(other, graph))) graphs.push(graph);
      continue;
    }
    const window =
      clause.type === 'window'
        ? rspQlWindow(clause, context)
        : isSparqlStream(clause)
          ? sparqlStreamWindow(clause, context)
          : cSparqlWindow(clause, context, period);
    if (context.windows.some(({ name }) => sameTerm(name, window.name))) {
      throw context.problem(`the window <${window.name.value}> is declared twice`, clause.start);
    }
    context.windows.push(window);
  }
  if (defaultGraphs.length + namedGraphs.length === 0) return undefined;
  // Beside FROM STREAM, a FROM adds to the default graph and does not replace it.
  if (clauses.some(({ type }) => type === 'stream')) defaultGraphs.unshift(DEFAULT_GRAPH);
  return { defaultGraphs, namedGraphs };
}
