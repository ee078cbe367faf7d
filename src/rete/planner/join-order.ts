/**
 * Orders joins without statistics, since a rule is planned before its data arrives. Stars, the patterns about one
 * subject, are joined first: they mostly match within one event, and do not multiply rows. Next come the stars that
 * hang from them, and then the rest, along shared variables. So two events meet only through the fact that links them.
 */
import { sameTerm } from '../../rdf/term.js';
import { rdf } from '../../rdf/vocabulary.js';
import type { TriplePattern } from '../../sparql/algebra.js';
import type { Placed } from './conjunction.js';
import { isCarried, type ActiveGraph } from './context.js';
import { columnNames, sharedNames, type Relation } from './relation.js';
import { among, variablesIn, type VariableSet } from './variables.js';

export interface JoinOperand {
  readonly relation: Relation;
  /** If the operand is a star: its subject, its graph, and the variables that are its objects. */
  readonly star?: { readonly subject: string; readonly graph: ActiveGraph; readonly objects: VariableSet };
  /** Whether the operand probably has only a row or two, so that a cross product with it deserves no warning. */
  readonly small?: boolean;
}

export interface Joining {
  /** Joins, and applies the steps that have become possible. */
  combine(left: Relation, right: Relation): Relation;
  /** How many waiting filters could be applied to rows with these columns. */
  enables(names: VariableSet): number;
  crossProduct(left: Relation, right: Relation): void;
}

/** Groups triples by subject. The order within a star is canonical, so that rules share as much as they can. */
export function starsOf(
  triples: readonly Placed<TriplePattern>[],
  pinned: VariableSet,
): Placed<TriplePattern>[][] {
  const stars: Placed<TriplePattern>[][] = [];
  const subjectOf = ({ part: [subject, predicate] }: Placed<TriplePattern>) =>
    subject.kind === 'variable' && predicate.kind !== 'variable' ? subject.name : undefined;
  for (const triple of triples) {
    const subject = subjectOf(triple);
    const star = stars.find(
      ([first]) => subject && subjectOf(first!) === subject && first!.graph === triple.graph,
    );
    if (star) star.push(triple);
    else stars.push([triple]);
  }

  const rank = ({ part: [, predicate, object] }: Placed<TriplePattern>) => {
    if (predicate.kind === 'variable') return '';
    const open = object.kind === 'variable' && !pinned.has(object.name);
    return `${open ? 2 : sameTerm(predicate, rdf.type) ? 1 : 0} ${predicate.value}`;
  };
  return stars.map((star) => star.toSorted((a, b) => (rank(a) < rank(b) ? -1 : rank(a) > rank(b) ? 1 : 0)));
}

export function starOperand(triples: readonly Placed<TriplePattern>[], relation: Relation): JoinOperand {
  const { part, graph } = triples[0]!;
  const [subject, predicate] = part;
  if (subject.kind !== 'variable') return { relation, small: predicate.kind !== 'variable' };
  if (predicate.kind === 'variable') return { relation };
  return {
    relation,
    star: { subject: subject.name, graph, objects: variablesIn(triples.map((each) => each.part[2])) },
  };
}

export function joinAll(operands: readonly JoinOperand[], joining: Joining): Relation {
  const waiting = attachBranches(operands, joining);
  const components: JoinOperand[] = [];
  while (waiting.length > 0) components.push(growComponent(waiting, joining));

  // Small operands go last. They multiply nothing, and more rules can then share the joins before them.
  return components
    .toSorted((a, b) => Number(a.small ?? false) - Number(b.small ?? false))
    .reduce((left, right) => {
      if (!right.small && isWide(left.relation) && isWide(right.relation))
        joining.crossProduct(left.relation, right.relation);
      return { relation: joining.combine(left.relation, right.relation) };
    }).relation;
}

const isWide = (relation: Relation) => columnNames(relation).some((name) => !isCarried(name));

/** Joins each star to the star whose object it is, if nothing else uses that link. Blank nodes and leaves go first. */
function attachBranches(operands: readonly JoinOperand[], joining: Joining): JoinOperand[] {
  const left = [...operands];
  for (;;) {
    const parents = parentsAmong(left);
    const anonymous = [...parents.keys()].filter((operand) => operand.star!.subject.startsWith('_:'));
    const candidates = anonymous.length > 0 ? anonymous : [...parents.keys()];
    const inner = new Set(candidates.map((each) => parents.get(each)));
    const child = candidates.find((each) => !inner.has(each)) ?? candidates[0];
    if (!child) return left;
    const parent = parents.get(child)!;
    left[left.indexOf(parent)] = { ...parent, relation: joining.combine(parent.relation, child.relation) };
    left.splice(left.indexOf(child), 1);
  }
}

function parentsAmong(operands: readonly JoinOperand[]): Map<JoinOperand, JoinOperand> {
  const users = new Map<string, JoinOperand[]>();
  for (const operand of operands) {
    for (const name of columnNames(operand.relation))
      (users.get(name) ?? users.set(name, []).get(name)!).push(operand);
  }
  const parents = new Map<JoinOperand, JoinOperand>();
  for (const child of operands) {
    if (!child.star) continue;
    const [parent, ...others] = users.get(child.star.subject)!.filter((operand) => operand !== child);
    if (others.length === 0 && parent?.star?.objects.has(child.star.subject)) parents.set(child, parent);
  }
  return parents;
}

/** Takes the first operand and all that are connected to it out of `waiting`, and joins them. */
function growComponent(waiting: JoinOperand[], joining: Joining): JoinOperand {
  let { relation, small } = waiting.shift()!;
  for (;;) {
    const current = relation;
    const merit = ({ relation: other, star, small }: JoinOperand) => {
      const links = sharedNames(current, other).filter((name) => !isCarried(name));
      if (links.length === 0) return 0;
      const adds = columnNames(other).length - sharedNames(current, other).length;
      const hashed = among(among(links, current.certain), other.certain).length;
      const filters = joining.enables(new Set([...columnNames(current), ...columnNames(other)]));
      return 1 + (adds === 0 ? 1000 : 0) + hashed * 100 + filters * 10 + (star || small ? 5 : 0);
    };
    const merits = waiting.map(merit);
    const best = Math.max(0, ...merits);
    if (best === 0) return { relation, small };
    const [next] = waiting.splice(merits.indexOf(best), 1);
    relation = joining.combine(relation, next!.relation);
    small &&= next!.small;
  }
}
