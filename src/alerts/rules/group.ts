/** The span `group`: one figure over the latest values of all the alert's devices. */
import type { Summary } from '../formula/formula.js';
import type { AlertWriter } from './alert-writer.js';
import { FormulaBindings } from './bindings.js';
import { members } from './devices.js';
import { figurePattern, summaryPart } from './figures.js';
import { block, optional } from './sparql-text.js';

export function writeGroup(writer: AlertWriter, summary: Summary): void {
  const { function: name, of } = summary;
  const bindings = new FormulaBindings(writer);
  const counted = name === 'count';
  const value = writer.expression(
    counted && of.kind !== 'name' ? bindings.condition(of) : bindings.value(of),
  );
  const known = block(
    'WHERE',
    members(writer),
    bindings.patterns,
    `BIND(${counted ? value : `rg:number(${value})`} AS ?value)`,
    counted && of.kind !== 'name' ? 'FILTER(?value)' : 'FILTER(BOUND(?value))',
  );
  writer.file.update({
    name: summaryPart(summary),
    comment: `Keeps ${summary.text} up to date, passing over the devices for which it is unknown.`,
    delete: figurePattern(writer, summary, '?old'),
    insert: figurePattern(writer, summary, '?new'),
    where: [
      block('', `SELECT (${name.toUpperCase()}(?value) AS ?result) (COUNT(*) AS ?readings)`, known),
      `BIND(${counted ? '?result' : 'IF(?readings > 0, ?result, ?unbound)'} AS ?new)`,
      optional(figurePattern(writer, summary, '?old')),
      'FILTER(!sameTerm(COALESCE(?new, ""), COALESCE(?old, "")))',
    ],
  });
}
