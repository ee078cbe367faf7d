/** The one rule that every reading passes through. It fires only when the condition's outcome changes. */
import { FALSE, TRUE } from '../../rdf/term.js';
import type { Expression } from '../../sparql/algebra.js';
import { call } from '../formula/translate.js';
import { VERDICTS } from '../vocabulary.js';
import { Bindings } from './bindings.js';
import type { Draft } from './draft.js';
import { optional } from './sparql-text.js';

export const verdictIs = (draft: Draft, verdict: keyof typeof VERDICTS) =>
  draft.fact('verdict', `"${VERDICTS[verdict]}"`);

export function writeVerdict(draft: Draft): void {
  const { when, clear, during, options } = draft.alert;
  const bindings = new Bindings(draft);
  const truth = bindings.fresh('when');
  const silent = options.missing !== undefined;
  let raises: Expression = when
    ? bindings.condition(when)
    : silent
      ? call('bound', { kind: 'variable', name: 'silent' })
      : TRUE;
  let clears: Expression = clear ? bindings.condition(clear) : call('!', truth);
  if (during) {
    raises = call('&&', bindings.condition(during), raises);
    if (clear) clears = call('||', call('!', bindings.condition(during)), clears);
  }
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
