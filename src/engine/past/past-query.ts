/** One-off queries over the workspace and the stored readings. */
import { triplesOf } from '../../rdf/observation.js';
import { sameTerm, type Quad } from '../../rdf/term.js';
import { owl, rdf, sosa } from '../../rdf/vocabulary.js';
import { plannable } from '../../rete/planner/rule-plan.js';
import type { Query, Select } from '../../sparql/algebra.js';
import type { QueryResult } from '../contract.js';
import { runQuery, StandingQuery, type QueryOptions } from '../one-off.js';
import { isStoredReading, observationsIn, type Stretch } from './contract.js';
import { fold } from './folding.js';
import { stretchesFor, type Past } from './narrowing.js';
import { isReadingPredicate } from './uses.js';

/** Gives what `runQuery` would for the workspace together with the triples of all the readings in the period. */
export function runPastQuery(written: Query, past: Past, options: QueryOptions): QueryResult {
  if (bearsOnReadings(past.workspace, options)) return runQuery(written, allQuads(past), options);
  const planned = plannable(written);
  const query = { ...planned, pattern: fold(planned, past, options) as Select };
  const standing = new StandingQuery(query, options);
  standing.change([], past.workspace);
  standing.observe(observationsIn(stretchesFor(query, past, options)));
  return standing.result();
}

export const everyStretch = ({ series, period }: Past): Stretch[] =>
  series.map((one) => ({ ...period, series: one }));

function* allQuads(past: Past): Generator<Quad> {
  yield* past.workspace;
  for (const observation of observationsIn(everyStretch(past))) yield* triplesOf(observation);
}

/**
 * Whether the workspace names a stored reading, or may let something follow from one by reasoning. A pattern then
 * does not show which readings it needs.
 */
export function bearsOnReadings(workspace: readonly Quad[], { reasoning }: QueryOptions): boolean {
  const isSchema = ([subject, predicate, object]: Quad) =>
    [subject, predicate, object].some((term) => sameTerm(term, owl.sameAs)) ||
    [subject, object].some(isReadingPredicate) ||
    sameTerm(subject, sosa.Observation) ||
    (sameTerm(object, sosa.Observation) && !sameTerm(predicate, rdf.type));
  return workspace.some((quad) => quad.some(isStoredReading) || (reasoning === 'rdfs' && isSchema(quad)));
}
