/**
 * Aggregates stored readings in the memory that their groups take. If each row of a group's input rests on one reading
 * at most, readings can enter the network a batch at a time, add their rows to the aggregates, and leave again.
 */
import { TRUE, type Row } from '../../rdf/term.js';
import { extend, mapChildren } from '../../rete/planner/rewriting.js';
import { isSliced } from '../../rete/planner/modifiers.js';
import { planSolutions } from '../../rete/planner/rule-plan.js';
import { childrenOf } from '../../rete/planner/variables.js';
import { RowMap } from '../../rete/row-map.js';
import { growingAccumulatorFor, type Accumulator } from '../../sparql/aggregate/accumulator.js';
import type { Pattern, Where } from '../../sparql/algebra.js';
import { Evaluation, type QueryOptions } from '../one-off.js';
import { observationsIn } from './contract.js';
import { stretchesFor, type Past } from './narrowing.js';
import { existsIn, usesOf, type Use } from './uses.js';

type Group = Extract<Pattern, { kind: 'group' }>;

/** Gives the pattern with a table of its rows in the place of each group that can be worked out so. */
export function foldGroups(where: Where, past: Past, options: QueryOptions): Pattern {
  let count = 0;
  const visit = (written: Pattern): Pattern => {
    if (written.kind === 'graph') return written;
    const pattern = mapChildren(written, visit);
    if (pattern.kind !== 'group') return pattern;
    return fold(pattern, where, past, { ...options, seed: `${options.seed}-${++count}` }) ?? pattern;
  };
  return visit(where.pattern);
}

const argumentName = (aggregate: number, argument: number) => `#folded.${aggregate}.${argument}`;

function fold({ input, keys, aggregates }: Group, outer: Where, past: Past, options: QueryOptions) {
  // `COUNT(DISTINCT *)` has to remember every row anyway.
  if (aggregates.some(({ distinct, args }) => distinct && args.length === 0)) return undefined;
  let pattern = input;
  const argumentNames = aggregates.map(({ args }, index) =>
    args.map((argument, position) => {
      if (argument.kind === 'variable') return argument.name;
      pattern = extend(pattern, argumentName(index, position), argument);
      return argumentName(index, position);
    }),
  );
  const where = { ...outer, pattern };
  if (typeof restsOn(pattern, usesOf(where)) === 'string') return undefined;

  const evaluation = new Evaluation(where, (request) => planSolutions(where, request), options);
  const slotOf = (name: string) => {
    const slot = evaluation.plan.columns.indexOf(name);
    // No row has a term past its last column, so that slot stands for a variable that is never bound.
    return slot < 0 ? evaluation.plan.columns.length : slot;
  };
  const keySlots = keys.map(slotOf);
  const argumentSlots = argumentNames.map((names) => names.map(slotOf));
  const makers = aggregates.map(growingAccumulatorFor);
  const newGroup = () => makers.map((make) => make());
  const groups = new RowMap<Accumulator[]>(keys.length);
  const add = (rows: readonly Row[]) => {
    for (const row of rows) {
      const accumulators = groups.entry(row, keySlots, newGroup).value;
      for (let index = 0; index < accumulators.length; index++) {
        const [value, second] = argumentSlots[index]!;
        accumulators[index]!.add(
          value === undefined ? TRUE : row[value],
          second === undefined ? undefined : row[second],
          1,
        );
      }
    }
  };

  if (keys.length === 0) groups.entry([], keySlots, newGroup);
  add(evaluation.change([], past.workspace));
  for (const batch of evaluation.batches(observationsIn(stretchesFor(where, past, options)))) {
    add(evaluation.observe(batch, 1));
    evaluation.observe(batch, -1);
  }
  const variables = [...keys, ...aggregates.map(({ variable }) => variable)];
  const rows = Array.from(groups, ({ key, value }) => [...key, ...value.map((each) => each.result())]);
  return { kind: 'values', variables, rows } as const;
}

/**
 * How many stored readings a solution can rest on. An object means one at most, and that no reading takes a solution
 * away. If it has a `subject`, every solution binds that variable, and depends on no other reading.
 */
type Support = 'none' | 'many' | { readonly subject: string | undefined };

function restsOn(pattern: Pattern, uses: readonly Use[]): Support {
  const own = uses.filter((use) => use.pattern === pattern);
  if (own.length > 0)
    return own.map(({ subject }): Support => (subject === undefined ? 'many' : { subject })).reduce(joined);
  const parts = [...childrenOf(pattern), ...existsIn(pattern)].map((part) => restsOn(part, uses));
  if (parts.every((part) => part === 'none')) return 'none';
  if (parts.includes('many') || pattern.kind === 'group') return 'many';
  if (pattern.kind === 'join') return parts.reduce(joined);
  const [first, ...others] = parts as [Support, ...Support[]];
  if (pattern.kind === 'union')
    return others.every((other) => sameSubject(first, other)) ? first : { subject: undefined };

  // The others are the right of an OPTIONAL or a MINUS, or an EXISTS. They may look only at the solution's own reading.
  if (!others.every((other) => other === 'none' || sameSubject(first, other))) return 'many';
  if (pattern.kind !== 'select') return first;
  if (pattern.distinct || isSliced(pattern)) return 'many';
  return { subject: pattern.variables.find((subject) => sameSubject(first, { subject })) };
}

const sameSubject = (a: Support, b: Support) =>
  typeof a === 'object' && typeof b === 'object' && a.subject !== undefined && a.subject === b.subject;

const joined = (a: Support, b: Support): Support =>
  a === 'none' ? b : b === 'none' || sameSubject(a, b) ? a : 'many';
