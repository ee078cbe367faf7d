/** What `GET /rules` gives: a public format, so add fields and rename none. */
import type { Setup } from '../gateway/setup.js';
import { ruleEntries, storedEntries, type RuleEntry, type StoredEntry } from './status.js';
import type { View } from './view.js';

export interface ListedRule extends Partial<RuleEntry>, Partial<StoredEntry> {
  readonly name: string;
  readonly kind: 'alert' | 'rule';
  readonly origin: 'file' | 'stored';
  /** FILE:LINE:COLUMN, for a rule of a file. */
  readonly at?: string;
}

const partsOf = ({ program }: Setup, name: string) =>
  program.rules.filter((rule) => (rule.reportsAs ?? rule.name) === name);

const alertNamed = ({ alerts }: Setup, name: string) => alerts.find((alert) => alert.name === name);

/** A rule in force as SPARQL. For an alert, these are the rules that it compiles to. */
export const sparqlOf = (setup: Setup, name: string) =>
  alertNamed(setup, name)?.text ??
  partsOf(setup, name)
    .map(({ text }) => text)
    .join(';\n');

/** Where a rule in force is written, as FILE:LINE:COLUMN. */
export function placeOf(setup: Setup, name: string): string {
  const { file, line, column } = setup.positions.get(name) ?? partsOf(setup, name)[0]!.at;
  return `${file}:${line}:${column}`;
}

/** The rules in force, and then the stored ones that are not. */
export function ruleList(view: View): ListedRule[] {
  const { setup } = view;
  const stored = storedEntries(setup).map((rule) => ({ ...rule, origin: 'stored' as const }));
  const inForce = ruleEntries(view).map(({ name, ...counts }): ListedRule => {
    const own = stored.find((rule) => rule.name === name && !rule.problem);
    const kind = alertNamed(setup, name) ? 'alert' : 'rule';
    return { ...(own ?? { name, kind, origin: 'file', at: placeOf(setup, name) }), ...counts };
  });
  return [...inForce, ...stored.filter(({ problem }) => problem)];
}
