/** Plans the stars that a whole observation can match. See `rdf/observation.ts`. */
import { OBSERVATION_PREDICATES } from '../../rdf/observation.js';
import { sameTerm } from '../../rdf/term.js';
import { qudt, sosa } from '../../rdf/vocabulary.js';
import type { TriplePattern } from '../../sparql/algebra.js';
import { PASSIVE } from '../node.js';
import type { Builder } from './builder.js';
import type { QuadFeed } from './context.js';
import { allBound, type Relation } from './relation.js';
import { showTerm } from './wording.js';

/** Gives the slot of an observation that has each pattern's object, or `undefined` if one has no slot. */
export function slotsInObservation(star: readonly TriplePattern[]): number[] | undefined {
  const slots = star.map(
    ([, predicate]) =>
      1 + OBSERVATION_PREDICATES.findIndex((each) => predicate.kind === 'iri' && sameTerm(each, predicate)),
  );
  return slots.includes(0) ? undefined : slots;
}

export function observationsMatching(
  builder: Builder,
  feed: QuadFeed,
  star: readonly TriplePattern[],
  slots: readonly number[],
): Relation {
  const node = builder.node({
    key: `observations ${feed.id}`,
    description: `readings${feed.id ? ` of the window ${feed.id}` : ''}`,
    inputs: [],
    create(node) {
      feed.router.addObservations(node);
      return PASSIVE;
    },
  });
  const columnOf = (slot: number) => `#${showTerm(OBSERVATION_PREDICATES[slot - 1] ?? sosa.Observation)}`;
  const columns = [0, ...OBSERVATION_PREDICATES.map((_, index) => index + 1)].map((slot) =>
    slot === 0 || slots.includes(slot) ? columnOf(slot) : undefined,
  );
  let relation = allBound(node, columns);

  const unit = `#${showTerm(qudt.ucumCode)}`;
  if (columns.includes(unit)) relation = builder.whereBound(relation, unit, true);
  // Constants are tested in a fixed order, so that rules share switches. The sensor, with most values, goes last.
  const rank = (slot: number) =>
    sameTerm(OBSERVATION_PREDICATES[slot - 1], sosa.madeBySensor) ? columns.length : slot;
  const targets = star
    .map(([, , object], index) => ({ slot: slots[index]!, object }))
    .sort((a, b) => rank(a.slot) - rank(b.slot));
  for (const { slot, object } of targets) relation = builder.unify(relation, columnOf(slot), object);
  return builder.unify(relation, columnOf(0), star[0]![0]);
}
