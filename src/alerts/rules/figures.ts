/** Where a summary's result, its _figure_, is found among an alert's facts. */
import { formatDuration } from '../../model/duration.js';
import type { Term } from '../../rdf/term.js';
import { jsonValue } from '../../rdf/xsd/literals.js';
import type { Formula, Summary } from '../formula/formula.js';
import { slug } from '../vocabulary.js';
import type { AlertWriter } from './alert-writer.js';
import { inState } from './sparql-text.js';

/** Gives the same text for any two spellings of one formula. */
function canonical(formula: Formula): string {
  if (formula.kind === 'name')
    return formula.owner === undefined ? formula.name : `${formula.owner}.${formula.name}`;
  if (formula.kind === 'apply')
    return `(${formula.args.map(canonical).join(` ${formula.name} `)} ${formula.name})`;
  return JSON.stringify(formula.kind === 'constant' ? formula.value : formula.text);
}

export const spanText = ({ span }: Summary) => (typeof span === 'number' ? formatDuration(span) : span);

/** Names the part that holds a summary, as in `avg-light-5m`. */
export function summaryPart(summary: Summary): string {
  return `${summary.function}-${slug(canonical(summary.of))}-${spanText(summary)}`;
}

/**
 * Gives the pattern that binds `variable` to a summary's figure for `?device`. While a span is still filling, that is
 * not a number but the time at which it will be full.
 */
export function figurePattern(writer: AlertWriter, summary: Summary, variable: string): string {
  const part = writer.part(summaryPart(summary));
  return summary.span === 'group'
    ? inState(`this: ${part} ${variable}`)
    : `GRAPH rg:figures { ?device ${part} ${variable} }`;
}

/** Gives a figure as it is shown to people, unless it is not a number. */
export function shownFigure(figure: Term | undefined): number | undefined {
  const value = figure && jsonValue(figure);
  return typeof value === 'number' ? Number(value.toPrecision(9)) : undefined;
}
