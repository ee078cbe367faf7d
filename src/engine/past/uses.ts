/**
 * Finds the places where a pattern can match a stored reading, and what else must be true for that match to count.
 * To leave out a requirement is always safe, since more is then read.
 *
 * All this holds only if the workspace says nothing of a stored reading, and nothing follows from one by reasoning.
 */
import { OBSERVATION_PREDICATES } from '../../rdf/observation.js';
import { DEFAULT_GRAPH, sameTerm, type Term } from '../../rdf/term.js';
import { rdf, sosa } from '../../rdf/vocabulary.js';
import { hasExists, isRandom } from '../../rete/planner/expressions.js';
import { conjuncts, contains } from '../../rete/planner/rewriting.js';
import { usesEventTime } from '../../rete/planner/sequences.js';
import {
  allAmong,
  certain,
  childrenOf,
  expressionsOf,
  variablesIn,
  variablesOf,
  type VariableSet,
} from '../../rete/planner/variables.js';
import { pick } from '../../rete/row.js';
import type { Expression, Path, Pattern, TermPattern, TriplePattern, Where } from '../../sparql/algebra.js';
import { isStoredReading } from './contract.js';

/** Something that is true of every solution that counts. Each such solution binds all of `names`. */
export type Requirement = { readonly names: VariableSet } & (
  | { readonly triple: TriplePattern }
  | { readonly values: Extract<Pattern, { kind: 'values' }> }
  | { readonly condition: Expression }
);

export interface Use {
  /** The pattern that matches the reading. */
  readonly pattern: Pattern;
  /** The variable that the reading is bound to. Without one, any reading may matter. */
  readonly subject: string | undefined;
  readonly requirements: readonly Requirement[];
}

export const isVariable = (term: TermPattern | Expression, name: string) =>
  term.kind === 'variable' && term.name === name;

export const isReadingPredicate = (term: Term) => OBSERVATION_PREDICATES.some((each) => sameTerm(each, term));

/** Whether a triple pattern can match a stored reading's triple in a solution that meets the requirements. */
export function mayMatchReading(triple: TriplePattern, requirements: readonly Requirement[]): boolean {
  const [subject] = triple;
  if (!fitsReading(triple)) return false;
  if (subject.kind !== 'variable') return isStoredReading(subject);
  // A stored reading is the object of no triple, and the subject of only its own.
  const rulesOut = (other: TriplePattern) =>
    isVariable(other[2], subject.name) || (isVariable(other[0], subject.name) && !fitsReading(other));
  return !requirements.some((each) => 'triple' in each && rulesOut(each.triple));
}

function fitsReading([, predicate, object]: TriplePattern): boolean {
  if (predicate.kind === 'variable') return true;
  if (!sameTerm(predicate, rdf.type)) return isReadingPredicate(predicate);
  return object.kind === 'variable' || sameTerm(object, sosa.Observation);
}

export function usesOf({ pattern: whole, dataset, windows }: Where): Use[] {
  const seesDefaultGraph = dataset?.defaultGraphs.some((graph) => sameTerm(graph, DEFAULT_GRAPH)) ?? true;
  if (!seesDefaultGraph && windows.length === 0) return [];
  const uses: Use[] = [];
  const useAll = (pattern: Pattern) => void uses.push({ pattern, subject: undefined, requirements: [] });

  function visit(pattern: Pattern, outer: readonly Requirement[], inWindow: boolean): void {
    // The functions of event time look at events that the pattern need not match.
    if (expressionsOf(pattern).some(usesEventTime)) return useAll(pattern);
    const requirements = [...new Set([...outer, ...requirementsOf(pattern)])];
    switch (pattern.kind) {
      case 'bgp':
        for (const [subject] of pattern.triples.filter((triple) => mayMatchReading(triple, requirements)))
          uses.push({
            pattern,
            subject: subject.kind === 'variable' ? subject.name : undefined,
            requirements,
          });
        return;
      case 'path': {
        const { subject, path, object } = pattern;
        // Between two variables, a path of no steps matches every node of the graph.
        const open = subject.kind === 'variable' && object.kind === 'variable';
        return crossesReading(path) || (open && mayBeEmpty(path)) ? useAll(pattern) : undefined;
      }
      case 'graph':
        // Outside a window, only the default graph holds readings.
        return inWindow || windows.some(({ seenAs }) => seenAs === 'named-graph') || hasWindow(pattern)
          ? useAll(pattern)
          : undefined;
      case 'sequence':
        return useAll(pattern);
      default:
    }
    // A group or a sub-select has variables of its own, and its rows depend on each other.
    const inherited = pattern.kind === 'group' || pattern.kind === 'select' ? [] : requirements;
    const [first, ...others] = childrenOf(pattern);
    if (!first) return;
    // The right of an OPTIONAL or a MINUS, or an EXISTS, counts even where it makes a solution fail. So all that is
    // required there is what the solution of the left has settled.
    const settled = [
      ...requirementsOf(first),
      ...inherited.filter(({ names }) => allAmong(names, certain(first))),
    ];
    visit(first, inherited, inWindow || pattern.kind === 'window');
    for (const other of others) visit(other, 'left' in pattern ? settled : inherited, inWindow);
    for (const inner of existsIn(pattern)) visit(inner, settled, inWindow);
  }

  visit(whole, [], false);
  return uses;
}

/** The patterns of the EXISTS in a pattern's own expressions. */
export function existsIn(pattern: Pattern): Pattern[] {
  const inside = (part: Expression): Pattern[] =>
    part.kind === 'exists' ? [part.pattern] : part.kind === 'call' ? part.args.flatMap(inside) : [];
  return expressionsOf(pattern).flatMap(inside);
}

const hasWindow = (pattern: Pattern): boolean =>
  pattern.kind === 'window' || [...childrenOf(pattern), ...existsIn(pattern)].some(hasWindow);

export const usesNow = (expression: Expression) =>
  contains(expression, (part) => part.kind === 'call' && part.name === 'now');

const known = new WeakMap<Pattern, readonly Requirement[]>();

function requirementsOf(pattern: Pattern): readonly Requirement[] {
  if (!known.has(pattern)) known.set(pattern, findRequirements(pattern));
  return known.get(pattern)!;
}

function findRequirements(pattern: Pattern): readonly Requirement[] {
  switch (pattern.kind) {
    case 'bgp':
      return pattern.triples.map((triple) => ({ triple, names: variablesIn(triple) }));
    case 'values': {
      const names = certain(pattern);
      const slots = [...names].map((name) => pattern.variables.indexOf(name));
      const rows = pattern.rows.map((row) => pick(row, slots));
      return [{ names, values: { kind: 'values', variables: [...names], rows } }];
    }
    case 'join':
      return pattern.operands.flatMap(requirementsOf);
    case 'optional':
    case 'minus':
      return requirementsOf(pattern.left);
    case 'extend':
    case 'window':
      return requirementsOf(pattern.input);
    case 'filter': {
      const conditions = conjuncts(pattern.condition)
        .filter((condition) => !hasExists(condition) && !isRandom(condition) && !usesEventTime(condition))
        .map((condition) => ({ condition, names: variablesOf(condition) }))
        .filter(({ names }) => allAmong(names, certain(pattern.input)));
      return [...requirementsOf(pattern.input), ...conditions];
    }
    default:
      return [];
  }
}

function crossesReading(path: Path): boolean {
  if ('paths' in path) return path.paths.some(crossesReading);
  if ('path' in path) return crossesReading(path.path);
  return path.kind === 'none-of' || isReadingPredicate(path);
}

function mayBeEmpty(path: Path): boolean {
  if ('paths' in path) return path.paths.some(mayBeEmpty);
  return 'path' in path && (path.kind.startsWith('zero') || mayBeEmpty(path.path));
}
