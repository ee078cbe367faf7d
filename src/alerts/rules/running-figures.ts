/** The spans `today` and `episode` use no window. A few running figures sum up any number of readings. */
import { formatDuration } from '../../model/duration.js';
import type { Term } from '../../rdf/term.js';
import { jsonValue } from '../../rdf/xsd/literals.js';
import type { Formula, Summary, SummaryFunction } from '../formula/formula.js';
import { slug } from '../vocabulary.js';

/**
 * How each figure follows from the old ones and from the readings that have just arrived: `?readings` of them,
 * with a `?sum`, a `?min` and a `?max`, at `?time`. The old figures are unbound at the first reading.
 */
const NEXT = {
  count: 'COALESCE(?old_count, 0) + ?readings',
  sum: 'COALESCE(?old_sum, 0) + ?sum',
  min: 'IF(COALESCE(?old_min < ?min, false), ?old_min, ?min)',
  max: 'IF(COALESCE(?old_max > ?max, false), ?old_max, ?max)',
  first: 'COALESCE(?old_first, ?min)',
  last: '?max',
  time: '?time',
  area: 'COALESCE(?old_area + (?old_last + ?min) / 2 * rg:number(?time - ?old_time), 0e0)',
  day: 'COALESCE(?old_day, rg:localDate(?time))',
};
type FigureName = keyof typeof NEXT;

const NEEDED: Record<SummaryFunction, readonly FigureName[]> = {
  count: ['count'],
  sum: ['sum'],
  min: ['min'],
  max: ['max'],
  avg: ['sum', 'count'],
  change: ['last', 'first'],
  integral: ['area', 'last', 'time'],
};

export interface RunningFigure {
  readonly name: FigureName;
  readonly part: string;
  readonly next: string;
}

/** Gives the same text for any two spellings of one formula. */
function canonical(formula: Formula): string {
  if (formula.kind === 'name')
    return formula.owner === undefined ? formula.name : `${formula.owner}.${formula.name}`;
  if (formula.kind === 'apply')
    return `(${formula.args.map(canonical).join(` ${formula.name} `)} ${formula.name})`;
  return JSON.stringify(formula.kind === 'constant' ? formula.value : formula.text);
}

/** Names the part that holds a summary, as in `avg-light-5m`. */
export function summaryPart({ function: name, of, span }: Summary): string {
  return `${name}-${slug(canonical(of))}-${typeof span === 'number' ? formatDuration(span) : span}`;
}

/** Names the part that says whether readings have come for a whole span yet, and the timer that waits for that. */
export const coverPart = (summary: Summary) => `${summaryPart(summary)}-covered`;

export function runningFiguresOf(summary: Summary): RunningFigure[] {
  const names: FigureName[] = [...NEEDED[summary.function]];
  if (summary.span === 'today') names.push('day');
  return names.map((name) => ({ name, part: `${summaryPart(summary)}-${name}`, next: NEXT[name] }));
}

/** Gives the parts from which a summary's value is read: one figure, or two with an operator between them. */
export function resultParts(summary: Summary): { parts: string[]; operator?: '/' | '-' } {
  if (typeof summary.span === 'number') return { parts: [summaryPart(summary)] };
  const parts = runningFiguresOf(summary).map(({ part }) => part);
  if (summary.function === 'avg') return { parts: parts.slice(0, 2), operator: '/' };
  return summary.function === 'change'
    ? { parts: parts.slice(0, 2), operator: '-' }
    : { parts: parts.slice(0, 1) };
}

/** Works out a summary's value from a device's state. It is `undefined` while there has been no reading. */
export function figureOf(summary: Summary, fact: (part: string) => Term | undefined): number | undefined {
  const { parts, operator } = resultParts(summary);
  const [first, second] = parts.map(fact).map((term) => term && Number(jsonValue(term)));
  if (first === undefined) return summary.function === 'count' ? 0 : undefined;
  const value = second === undefined ? first : operator === '/' ? first / second : first - second;
  return Number(value.toPrecision(9));
}
