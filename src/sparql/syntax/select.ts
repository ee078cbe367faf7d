/** Grouping, select expressions and solution modifiers, as in SPARQL 1.1, 18.2.4 and 18.2.5. */
import { variable, type Aggregate, type Expression, type Pattern, type Select } from '../algebra.js';
import { combine, isAggregate, translateExpression, type Clause } from './expressions.js';
import { canonicalText } from './fingerprint.js';
import { flatJoin, translateGroup, translateValues } from './patterns.js';
import { inScope } from './scope.js';
import type { Translation } from './translation.js';
import type { Standard } from './tree.js';

type Projected = Standard.TermVariable | Standard.PatternBind;
const targetOf = (item: Projected) => (item.type === 'term' ? item : item.variable);

/** The groups of one query level, and the aggregates that its clauses ask of them. */
class Grouping {
  readonly keys: string[] = [];
  readonly #context: Translation;
  readonly #aggregates = new Map<string, Aggregate>();
  #input: Pattern;

  constructor(where: Pattern, clause: Standard.SolutionModifierGroup | undefined, context: Translation) {
    this.#context = context;
    this.#input = where;
    for (const key of clause?.groupings ?? []) {
      const name = this.#bindKey(key);
      if (!this.keys.includes(name)) this.keys.push(name);
    }
  }

  #bindKey(key: Standard.Expression | Standard.SolutionModifierGroupBind): string {
    const context = this.#context;
    const [node, target] = 'variable' in key ? [key.value, key.variable] : [key, undefined];
    if (node.subType === 'variable' && (target ?? node).value === node.value) return node.value;
    if (target && inScope(this.#input).has(target.value)) {
      throw context.problem(
        `GROUP BY cannot set ?${target.value}, which is already in use; give it a new name`,
        target,
      );
    }
    const name = target?.value ?? context.hidden('#').name;
    const expression = translateExpression(node, context);
    this.#input = context.bounded({ kind: 'extend', input: this.#input, variable: name, expression }, key);
    return name;
  }

  /** Equal aggregates are computed once. */
  aggregate(aggregate: Omit<Aggregate, 'variable'>): Expression {
    const key = canonicalText(aggregate);
    if (!this.#aggregates.has(key)) {
      this.#aggregates.set(key, { ...aggregate, variable: this.#context.hidden('#').name });
    }
    return variable(this.#aggregates.get(key)!.variable);
  }

  pattern(): Pattern {
    return { kind: 'group', input: this.#input, keys: this.keys, aggregates: [...this.#aggregates.values()] };
  }
}

function isGrouped({ solutionModifiers }: Standard.Query, items: readonly Projected[], context: Translation) {
  const { group, having, order } = solutionModifiers;
  const pending = [
    ...items.flatMap((item) => (item.type === 'term' ? [] : [item.expression])),
    ...(having?.having ?? []),
    ...(order?.orderDefs.map(({ expression }) => expression) ?? []),
  ];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (isAggregate(node, context)) return true;
    if (node.subType === 'operation' || node.subType === 'functionCall') {
      for (const arg of node.args) pending.push(arg);
    }
  }
  return group !== undefined;
}

/** Gives what a SELECT lists, or `undefined` for `*` and for the other forms of query. */
function projection(query: Standard.Query, context: Translation): readonly Projected[] | undefined {
  if (query.subType !== 'select' || query.variables[0].type === 'wildcard') return undefined;
  const items = query.variables as Projected[];
  const seen = new Set<string>();
  // The standard lets a variable be listed twice, but not be assigned twice.
  return items.filter((item) => {
    const target = targetOf(item);
    if (!seen.has(target.value)) return seen.add(target.value);
    if (item.type === 'term') return false;
    throw context.problem(`?${target.value} is selected twice`, target);
  });
}

/** Translates any form of query, or a sub-select, from its WHERE to its LIMIT. */
export function translateSelect(query: Standard.Query, context: Translation): Select {
  const { group, having, order, limitOffset } = query.solutionModifiers;
  const where = query.where ? translateGroup(query.where, context) : flatJoin([]);
  const matched = inScope(where);
  const values = query.values && translateValues(query.values, context);
  const items = projection(query, context);
  const grouping = isGrouped(query, items ?? [], context) ? new Grouping(where, group, context) : undefined;
  if (grouping && query.subType === 'select' && !items) {
    throw context.problem(
      'SELECT * cannot be used with groups; list the keys and aggregates',
      query.variables[0],
    );
  }

  const visible = new Set([...(grouping?.keys ?? matched), ...(values ? inScope(values) : [])]);
  const clause = (ungrouped: Clause['variable']): Clause | undefined =>
    grouping && {
      aggregate: (aggregate) => grouping.aggregate(aggregate),
      variable: (node) => (visible.has(node.value) ? variable(node.value) : ungrouped(node)),
    };
  const selecting = clause((node) => {
    const name = `?${node.value}`;
    throw context.problem(
      `${name} is not grouped; add it to GROUP BY, or use an aggregate such as SAMPLE(${name})`,
      node,
    );
  });
  const sampling = clause(({ value }) =>
    matched.has(value)
      ? grouping!.aggregate({ name: 'sample', distinct: false, args: [variable(value)] })
      : variable(value),
  );

  // By the standard, HAVING cannot see what SELECT names, so `HAVING(?total > 5)` would silently never hold. Jena, and
  // so C-SPARQL, allows it. A HAVING that reads such a name is therefore applied after the select expressions.
  const aliases = new Set(items?.flatMap((item) => (item.type === 'term' ? [] : [item.variable.value])));
  let readsAlias = false;
  const filtering = sampling && {
    ...sampling,
    variable: (node: Standard.TermVariable) => {
      readsAlias ||= aliases.has(node.value) && !matched.has(node.value);
      return sampling.variable(node);
    },
  };
  const conditions = having?.having.map((node) => translateExpression(node, context, filtering));
  const filtered = (input: Pattern): Pattern =>
    conditions ? { kind: 'filter', input, condition: combine('&&', conditions) } : input;
  const assignments = (items ?? []).flatMap((item) => {
    if (item.type === 'term') {
      selecting?.variable(item);
      return [];
    }
    const name = item.variable.value;
    if (visible.has(name)) {
      throw context.problem(
        `SELECT cannot set ?${name}, which is already in use; give it a new name`,
        item.variable,
      );
    }
    const expression = translateExpression(item.expression, context, selecting);
    visible.add(name);
    return [{ item, variable: name, expression }];
  });
  const keys = (order?.orderDefs ?? []).map(({ expression, descending }) => ({
    expression: translateExpression(expression, context, sampling),
    descending,
  }));

  let input = grouping?.pattern() ?? where;
  if (!readsAlias) input = filtered(input);
  if (values) input = flatJoin([input, values]);
  for (const { item, ...assignment } of assignments) {
    input = context.bounded({ kind: 'extend', input, ...assignment }, item);
  }
  if (readsAlias) input = filtered(input);
  const select: Select = {
    kind: 'select',
    input,
    order: keys,
    variables: items?.map((item) => targetOf(item).value) ?? [...inScope(input)],
    distinct: query.subType === 'select' && query.distinct === true,
    offset: limitOffset?.offset ?? 0,
    limit: limitOffset?.limit,
  };
  return context.bounded(select, query);
}
