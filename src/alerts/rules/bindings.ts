import { RG } from '../../rdf/namespaces.js';
import { call, variable, type Expression, type Variable } from '../../sparql/algebra.js';
import type { Formula, FormulaInput, Name, Summary } from '../formula/formula.js';
import { Translator } from '../formula/translate.js';
import { periodPart } from './calendar.js';
import type { AlertWriter } from './alert-writer.js';
import { flattenLines, inState, optional, type Lines } from './sparql-text.js';
import { figurePattern, summaryPart } from './figures.js';

/** The variables that the rules use for themselves. */
const RESERVED = `device name timer running fired due old new since silent open reading readings event sensor
  result value span duration now any unbound`.split(/\s+/);

/** The patterns that give one rule the values of the formulas in it. Any value may be unbound. */
export class FormulaBindings {
  readonly #writer: AlertWriter;
  readonly #taken = new Set(RESERVED);
  readonly #bound = new Map<string, Expression>();
  /** Patterns that seldom change are joined first, so that a reading passes through as few joins as possible. */
  readonly #steady: Lines[] = [];
  readonly #periods: Lines[] = [];
  readonly #changing: Lines[] = [];
  readonly #translator = new Translator((input) => this.#resolve(input));

  constructor(writer: AlertWriter) {
    this.#writer = writer;
  }

  /** The patterns go after one that binds `?device`. Read them only once every formula has been translated. */
  get patterns(): string[] {
    return this.patternsAround(undefined);
  }

  /** Like `patterns`, with `state` after the steady ones, so that a change of state does not pass through those. */
  patternsAround(state: Lines): string[] {
    return flattenLines([this.#steady, this.#periods, state, this.#changing]);
  }

  /** Gives the patterns that are about tags, and leaves them out of `patterns` from then on. */
  takeSteady(): string[] {
    return flattenLines(this.#steady.splice(0));
  }

  /** Gives `patterns` and empties it, so that it then has only the patterns of formulas that are translated later. */
  takePatterns(): string[] {
    return flattenLines([this.#steady.splice(0), this.#periods.splice(0), this.#changing.splice(0)]);
  }

  condition(formula: Formula): Expression {
    return this.#translator.condition(formula);
  }

  value(formula: Formula): Expression {
    return this.#translator.value(formula);
  }

  /** Makes a name stand for a variable of the rule's own. */
  assume({ owner, name }: Name, standIn: string): void {
    this.#bound.set(JSON.stringify([owner, name]), variable(standIn));
  }

  /** An unused variable with a name like `hint`. */
  fresh(hint: string): Variable {
    const stem = hint.replace(/\W+/g, '_').replace(/^_+|_+$/g, '') || 'x';
    let name = stem;
    for (let number = 2; this.#taken.has(name); number++) name = `${stem}_${number}`;
    this.#taken.add(name);
    return variable(name);
  }

  #resolve(input: FormulaInput): Expression {
    const identity =
      input.kind === 'name' ? JSON.stringify([input.owner, input.name]) : `${input.kind} ${input.text}`;
    let expression = this.#bound.get(identity);
    if (expression) return expression;
    if (input.kind === 'name') expression = this.#name(input);
    else if (input.kind === 'summary') expression = this.#summary(input);
    else {
      expression = this.fresh('in_period');
      this.#periods.push(
        optional(inState(`this: ${this.#writer.part(periodPart(input))} ?${expression.name}`)),
      );
    }
    this.#bound.set(identity, expression);
    return expression;
  }

  /** A name may be a tag or a property. The property's pattern binds the variable only if the tag's has not. */
  #name(name: Name): Variable {
    const writer = this.#writer;
    const variable = this.fresh(`${name.owner ?? ''}_${name.name}`);
    const tagged = writer.subjectOf(name, `?${this.fresh(`${variable.name}_owner`).name}`);
    const sender = writer.subjectOf(name, `?${this.fresh(`${variable.name}_sender`).name}`);
    const latest = `GRAPH rg:latest { ${sender.subject} ${writer.property(name.name)} ?${variable.name} }`;
    this.#steady.push(
      optional(tagged.pattern, `${tagged.subject} ${writer.tag(name.name)} ?${variable.name}`),
    );
    (writer.alert.tags.has(name.name) ? this.#steady : this.#changing).push(optional(sender.pattern, latest));
    return variable;
  }

  #summary(summary: Summary): Expression {
    const figure = this.fresh(summaryPart(summary));
    this.#changing.push(optional(figurePattern(this.#writer, summary, `?${figure.name}`)));
    return call(`${RG}number`, figure);
  }
}
