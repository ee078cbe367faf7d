/** The one rule that every reading passes through, unless the alert has `each`. It fires only when the outcome changes. */
import { FALSE, TRUE } from '../../rdf/term.js';
import { call, variable, type Expression } from '../../sparql/algebra.js';
import type { Definition } from '../definition.js';
import { VERDICTS } from '../vocabulary.js';
import { Bindings } from './bindings.js';
import type { Draft } from './draft.js';
import { optional } from './sparql-text.js';

export const verdictIs = (draft: Draft, verdict: keyof typeof VERDICTS) =>
  draft.fact('verdict', `"${VERDICTS[verdict]}"`);

/** What must be true for the alert to be raised, or to match. */
export function conditionOf(
  { when, during, options }: Definition,
  translator: Pick<Bindings, 'condition'>,
): Expression {
  const otherwise = options.missing === undefined ? TRUE : call('bound', variable('silent'));
  const condition = when ? translator.condition(when) : otherwise;
  return during ? call('&&', translator.condition(during), condition) : condition;
}

export function writeVerdict(draft: Draft): void {
  const { clear, during, options } = draft.alert;
  const bindings = new Bindings(draft);
  const truth = bindings.fresh('when');
  const silent = options.missing !== undefined;
  const raises = conditionOf(draft.alert, bindings);
  let clears: Expression = clear ? bindings.condition(clear) : call('!', truth);
  if (during && clear) clears = call('||', call('!', bindings.condition(during)), clears);
  const known = (expression: Expression) => draft.expression(call('coalesce', expression, FALSE));
  const said = [options.when, silent && 'the device is silent', during && `it is ${during.text}`].filter(
    Boolean,
  );
  draft.file.update({
    name: 'verdict',
    comment:
      `"${VERDICTS.holds}" when ${said.join(', and ') || 'asked'}; ` +
      `"${VERDICTS.over}" when ${options.clear ?? 'that is false'}; else no verdict.`,
    delete: draft.fact('verdict', '?old'),
    insert: draft.fact('verdict', '?new'),
    where: [
      draft.watched,
      optional(draft.fact('verdict', '?old')),
      silent && optional(draft.fact('silent', '?silent')),
      bindings.patterns,
      `BIND(${draft.expression(raises)} AS ?${truth.name})`,
      `BIND(IF(${known(truth)}, "${VERDICTS.holds}", IF(${known(clears)}, "${VERDICTS.over}", ?unbound)) AS ?new)`,
      'FILTER(COALESCE(?new, "") != COALESCE(?old, ""))',
    ],
  });
}
