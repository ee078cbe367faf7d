/** Alerts that were printed by `explain --sparql` and now stand in rule files. */
import { Problem } from '../model/problem.js';
import type { Rule } from '../sparql/algebra.js';
import { ALERTS } from './vocabulary.js';

const DECLARATION = new RegExp(String.raw`PREFIX\s+([\w-]*):\s*<(${ALERTS}[^/>]+/)>`, 'gi');

/**
 * Lists the parts (see `vocabulary.ts`) that these rules name, by their alert's namespace. Housekeeping treats them as
 * an alert's, so moving an alert into a rule file loses no state, and deleting that file clears what was open.
 */
export function copiedParts(rules: readonly Rule[]): Map<string, string[]> {
  const parts = new Map<string, Set<string>>();
  for (const { text } of rules) {
    for (const [, prefix, namespace] of text.matchAll(DECLARATION)) {
      const own = parts.get(namespace!) ?? new Set<string>();
      for (const [, part] of text.matchAll(new RegExp(String.raw`(?<![\w:-])${prefix}:(\w[\w-]*)`, 'g')))
        own.add(namespace! + part!);
      parts.set(namespace!, own);
    }
  }
  return new Map(Array.from(parts, ([namespace, own]) => [namespace, [...own]]));
}

/** Throws if one of the user's `rules` has the name of one that `alert` compiles to. */
export function refuseTwins(alert: string, own: readonly Rule[], rules: ReadonlyMap<string, Rule>): void {
  for (const { name } of own) {
    const twin = rules.get(name);
    if (!twin) continue;
    throw new Problem(
      `the rule ${JSON.stringify(name)} is also part of the alert ${JSON.stringify(alert)}; ` +
        'a copy stands in the place of its alert, so take the alert out of `alerts:`',
      twin.at,
    );
  }
}
