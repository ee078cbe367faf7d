/** The tags and properties without which an alert cannot see. */
import type { Definition } from './definition.js';
import type { Formula, Name, Summary } from './formula/formula.js';

export interface Need {
  readonly name: Name;
  /** The comparisons and other tests that use it. Each is true, false or unknown by itself. */
  readonly tests: readonly Formula[];
  /** Whether its readings are happenings, such as the presses of a button, which are due at no time. */
  readonly occasional: boolean;
  /** Whether a span does arithmetic on it. Such a span skips text, and so stays known while only text comes. */
  readonly summed: boolean;
}

interface Use {
  readonly name: Name;
  readonly span?: Summary;
}

const CONNECTIVES = ['and', 'or', 'not'];

function testsOf(formula: Formula): Formula[] {
  const connects = formula.kind === 'apply' && CONNECTIVES.includes(formula.name);
  return connects ? formula.args.flatMap(testsOf) : [formula];
}

/** `default` and the span `group` say what to do without a value, so they need none. */
function usesOf(formula: Formula, span?: Summary): Use[] {
  if (formula.kind === 'name') return [{ name: formula, span }];
  if (formula.kind === 'summary') return formula.span === 'group' ? [] : usesOf(formula.of, formula);
  if (formula.kind !== 'apply') return [];
  return formula.args.slice(formula.name === 'default' ? 1 : 0).flatMap((arg) => usesOf(arg, span));
}

/** Gives each name that `when` or `clear` needs, once however it is spelt. */
export function needsOf({ when, clear, each }: Definition): Need[] {
  const needs = new Map<string, Need>();
  for (const test of [when, clear].flatMap((formula) => (formula ? testsOf(formula) : [])))
    for (const { name, span } of usesOf(test)) {
      const key = JSON.stringify([name.owner, name.name]);
      const known = needs.get(key) ?? { name, tests: [], occasional: true, summed: false };
      const counted = span?.function === 'count';
      needs.set(key, {
        name: known.name,
        tests: [...new Set([...known.tests, test])],
        occasional: known.occasional && (counted || (name.owner === undefined && name.name === each)),
        summed: known.summed || (span?.of === name && !counted && span.function !== 'time'),
      });
    }
  return [...needs.values()];
}
