/** The tags and properties without which an alert cannot see. */
import type { Definition } from './definition.js';
import type { Formula, Name, Summary } from './formula/formula.js';

export interface Need {
  readonly name: Name;
  /** The comparisons and other tests that use it. Each is true, false or unknown by itself. */
  readonly tests: readonly Formula[];
  /** Whether its readings are happenings, such as the presses of a button, which are due at no time. */
  readonly occasional: boolean;
  /** The spans that use it. A span skips what it cannot judge, and so stays known while it is losing readings. */
  readonly spans: readonly Summary[];
  /** Whether `default` stands in for it wherever it has no value. */
  readonly defaulted: boolean;
}

interface Use {
  readonly name: Name;
  readonly test: Formula;
  readonly span?: Summary;
  readonly defaulted?: boolean;
}

const CONNECTIVES = ['and', 'or', 'not'];

/** Gives the comparisons and other tests that a condition's `and`, `or` and `not` join. */
export function testsOf(formula: Formula): Formula[] {
  const connects = formula.kind === 'apply' && CONNECTIVES.includes(formula.name);
  return connects ? formula.args.flatMap(testsOf) : [formula];
}

function usesOf(formula: Formula, around: Omit<Use, 'name'>): Use[] {
  if (formula.kind === 'name') return [{ ...around, name: formula }];
  if (formula.kind === 'summary') return usesOf(formula.of, { test: around.test, span: formula });
  if (formula.kind !== 'apply') return [];
  return formula.args.flatMap((arg, index) =>
    usesOf(arg, formula.name === 'default' && index === 0 ? { ...around, defaulted: true } : around),
  );
}

const usesIn = ({ when, clear }: Definition) =>
  [when, clear]
    .flatMap((formula) => (formula ? testsOf(formula) : []))
    .flatMap((test) => usesOf(test, { test }));

/** Gives one need for each name, however it is spelt. */
function needsFor(uses: readonly Use[], each: string | undefined): Need[] {
  const byName = new Map<string, Use[]>();
  for (const use of uses) {
    const key = JSON.stringify([use.name.owner, use.name.name]);
    byName.set(key, [...(byName.get(key) ?? []), use]);
  }
  const happens = ({ name, span }: Use) =>
    span?.span !== 'group' &&
    (span?.function === 'count' || (name.owner === undefined && name.name === each));
  return Array.from(byName.values(), (all) => ({
    name: all[0]!.name,
    tests: [...new Set(all.map(({ test }) => test))],
    spans: [...new Set(all.flatMap(({ span }) => span ?? []))],
    occasional: all.every(happens),
    defaulted: all.every(({ defaulted }) => defaulted),
  }));
}

/** Gives the names that `when` or `clear` uses outside the span `group`. */
export function needsOf(alert: Definition): Need[] {
  const uses = usesIn(alert).filter(({ span }) => span?.span !== 'group');
  return needsFor(uses, alert.each);
}

/** Gives the names whose values `when` or `clear` takes from each device of the span `group`. */
export function groupNeedsOf(alert: Definition): Need[] {
  const uses = usesIn(alert).filter(({ name, span }) => span?.span === 'group' && name.owner === undefined);
  return needsFor(uses, alert.each);
}
