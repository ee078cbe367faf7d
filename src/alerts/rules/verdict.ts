/** An alert's condition. It is either stored as a verdict, or written into each rule that depends on it. */
import { FALSE, TRUE } from '../../rdf/term.js';
import { call, variable, type Expression } from '../../sparql/algebra.js';
import { everyInput, type Definition } from '../definition.js';
import { VERDICTS } from '../vocabulary.js';
import { FormulaBindings } from './bindings.js';
import type { AlertWriter } from './alert-writer.js';
import { block, optional, unless, type Lines } from './sparql-text.js';

/**
 * Whether the alert stores a verdict. It must if a hold, a time of day or an episode's figures wait on the condition.
 * Any other alert acts as soon as its condition changes, so a verdict would only be one more fact to change.
 */
export function keepsVerdict(alert: Definition): boolean {
  if (alert.each !== undefined) return false;
  const sumsUpEpisode = everyInput(alert).some(
    (input) => input.kind === 'summary' && input.span === 'episode',
  );
  return alert.at !== undefined || alert.options.for !== undefined || sumsUpEpisode;
}

export const verdictIs = (writer: AlertWriter, verdict: keyof typeof VERDICTS) =>
  writer.fact('verdict', `"${VERDICTS[verdict]}"`);

/** What must be true for the alert to be raised, or to match. */
export function conditionOf(
  { when, during, options }: Definition,
  translator: Pick<FormulaBindings, 'condition'>,
): Expression {
  const otherwise = options.missing === undefined ? TRUE : call('bound', variable('silent'));
  const condition = when ? translator.condition(when) : otherwise;
  return during ? call('&&', translator.condition(during), condition) : condition;
}

const known = (expression: Expression) => call('coalesce', expression, FALSE);

/** Gives the condition of `clear`, if the alert has one. The end of a `during` period clears the alert in any case. */
function clearingOf({ clear, during }: Definition, bindings: FormulaBindings): Expression | undefined {
  const clears = clear && bindings.condition(clear);
  return clears && during ? call('||', call('!', bindings.condition(during)), clears) : clears;
}

/** Binds `?device`, `?name` and the values that `bindings` has been asked for, for the devices in a `state`. */
function valuesOf(writer: AlertWriter, bindings: FormulaBindings, state: Lines): Lines {
  const silent = writer.alert.options.missing !== undefined && optional(writer.fact('silent', '?silent'));
  return [writer.watched, bindings.patternsAround([state, silent])];
}

/**
 * Wraps the test in a sub-select that hides the values, so that the match stays the same while they change. An edited
 * rule's match then waits until all that fell due during a stop has run, as a new match would not.
 */
const selecting = (variables: string, values: Lines, test: string) =>
  block('', block(`SELECT ${variables} WHERE`, values, `FILTER(${test})`));

export function conditionText({ options }: Definition): string {
  const said = [
    options.when,
    options.missing !== undefined && 'the device is silent',
    options.during && `it is ${[options.during].flat().join(' or ')}`,
  ];
  return said.filter(Boolean).join(', and ') || 'asked';
}

/** Binds `?device` and `?name` where the condition holds and the alert is not open. */
export function dueToOpen(writer: AlertWriter): Lines {
  const open = writer.fact('open', '?any');
  if (keepsVerdict(writer.alert)) return [verdictIs(writer, 'holds'), writer.watched, unless(open)];
  const bindings = new FormulaBindings(writer);
  const test = writer.expression(conditionOf(writer.alert, bindings));
  // MINUS stays where it is written, whereas a filter would be moved before the patterns that rules share.
  return selecting('?device ?name', valuesOf(writer, bindings, block('MINUS', open)), test);
}

/** Binds `?device` and `?open` where the alert is open and is over. */
export function dueToClose(writer: AlertWriter): Lines {
  const open = writer.fact('open', '?open');
  if (keepsVerdict(writer.alert))
    return [verdictIs(writer, 'over'), open, unless(verdictIs(writer, 'holds'))];
  const bindings = new FormulaBindings(writer);
  const holds = conditionOf(writer.alert, bindings);
  const clears = clearingOf(writer.alert, bindings);
  const test = writer.expression(clears ? call('&&', call('!', known(holds)), clears) : call('!', holds));
  return selecting('?device ?open', valuesOf(writer, bindings, open), test);
}

/** Writes the rule that keeps the verdict, which fires only when the verdict changes. */
export function writeVerdict(writer: AlertWriter): void {
  const { alert } = writer;
  const bindings = new FormulaBindings(writer);
  const truth = bindings.fresh('when');
  const raises = conditionOf(alert, bindings);
  const [holds, over] = [truth, clearingOf(alert, bindings) ?? call('!', truth)].map((each) =>
    writer.expression(known(each)),
  );
  writer.file.update({
    name: 'verdict',
    comment: `"${VERDICTS.holds}" when ${conditionText(alert)}; "${VERDICTS.over}" when ${alert.options.clear ?? 'that is false'}; else no verdict.`,
    delete: writer.fact('verdict', '?old'),
    insert: writer.fact('verdict', '?new'),
    where: [
      valuesOf(writer, bindings, optional(writer.fact('verdict', '?old'))),
      `BIND(${writer.expression(raises)} AS ?${truth.name})`,
      `BIND(IF(${holds}, "${VERDICTS.holds}", IF(${over}, "${VERDICTS.over}", ?unbound)) AS ?new)`,
      'FILTER(COALESCE(?new, "") != COALESCE(?old, ""))',
    ],
  });
}
